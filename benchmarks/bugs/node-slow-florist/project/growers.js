const { GrowerError } = require('./errors');
const { retry } = require('./retry');

const GROWERS = [
  { name: 'Meadow', prices: { rose: 180, tulip: 90 } },
  { name: 'Polder', prices: { tulip: 95, freesia: 120 } },
];

async function ask(grower, stem) {
  if (!(stem in grower.prices)) throw new GrowerError(404, `${grower.name} has no ${stem}`);
  return grower.prices[stem];
}

async function priceOf(stem) {
  for (const grower of GROWERS) {
    try {
      return await retry(() => ask(grower, stem));
    } catch (error) {
      if (error.status !== 404) throw error;
    }
  }
  return null;
}

module.exports = { priceOf };
