const { readCodes } = require("./codes");

const VOUCHERS = new Map([
  ["SPR-1001", 500],
  ["NEW-2040", 300],
]);

function discount(input) {
  return readCodes(input).reduce((sum, code) => sum + (VOUCHERS.get(code) ?? 0), 0);
}

function total(items, input = "") {
  const gross = items.reduce((sum, item) => sum + item.cents * item.count, 0);
  return Math.max(0, gross - discount(input));
}

module.exports = { total };
