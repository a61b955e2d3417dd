const { memoize } = require('./memo');

const numberFormat = memoize(({ locale, ...rest }) => new Intl.NumberFormat(locale, rest));

function money(amount, locale) {
  return numberFormat({ locale, style: 'currency', currency: 'GBP' }).format(amount);
}

function percent(share, locale) {
  return numberFormat({ locale, style: 'percent', maximumFractionDigits: 4 }).format(share);
}

function cell(text) {
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

module.exports = { money, percent, cell };
