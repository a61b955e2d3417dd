const { parseDelivery } = require('./delivery');

class Stock {
  levels = new Map();

  receive(text) {
    const { accepted, skipped } = parseDelivery(text);
    for (const { sku, quantity } of accepted) this.levels.set(sku, this.level(sku) + quantity);
    return { booked: accepted.length, skipped };
  }

  level(sku) {
    return this.levels.get(sku) ?? 0;
  }
}

module.exports = { Stock };
