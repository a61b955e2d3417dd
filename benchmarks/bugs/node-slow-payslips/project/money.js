const LOCALES = { EUR: "de-DE", GBP: "en-GB" };

function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}

function formatMoney(cents, currency) {
  if (!(currency in LOCALES)) {
    throw new RangeError(`unsupported currency ${currency}`);
  }
  const options = { style: "currency", currency };
  return new Intl.NumberFormat(LOCALES[currency], options).format(cents / 100);
}

module.exports = { formatMoney, percentOf };
