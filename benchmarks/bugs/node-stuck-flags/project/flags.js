const { setTimeout: delay } = require("node:timers/promises");

const DEFAULTS = { charts: false, exports: true };
const OVERRIDES = { blue: { charts: true } };

async function loadFlags(team) {
  await delay(10);
  return { ...DEFAULTS, ...OVERRIDES[team] };
}

module.exports = { loadFlags };
