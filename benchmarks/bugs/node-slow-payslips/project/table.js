const { formatMoney, percentOf } = require("./money");

const HEADER = ["employee", "month", "gross", "tax", "net"];

function toRow({ employee, month, currency, gross }) {
  const tax = percentOf(gross, 22);
  const amounts = [gross, tax, gross - tax];
  return [employee, month, ...amounts.map((cents) => formatMoney(cents, currency))];
}

function toTable(payslips) {
  const rows = [HEADER, ...payslips.map(toRow)];
  return rows.map((row) => row.join("\t")).join("\n");
}

module.exports = { toTable };
