const { clean, problems } = require('./rules');

function parseLine(text) {
  const [sku = '', quantity = '', bin = ''] = text.split(';').map(clean);
  return { sku, quantity, bin };
}

function parseDelivery(text) {
  const accepted = [];
  let skipped = 0;
  for (const line of text.split('\n').filter(Boolean).map(parseLine)) {
    if (problems(line).length) skipped += 1;
    else accepted.push({ ...line, quantity: Number(line.quantity) });
  }
  return { accepted, skipped };
}

module.exports = { parseDelivery };
