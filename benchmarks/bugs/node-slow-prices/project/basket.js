const { priceOf } = require("./prices");

exports.priced = async function priced(items) {
  const rows = [];
  for (const item of items) {
    rows.push({ ...item, cents: await priceOf(item.id) });
  }
  return rows;
};
