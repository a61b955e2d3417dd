const { setTimeout: delay } = require('node:timers/promises');

const TURBINES = Array.from({ length: 12 }, (_, n) => `T${n + 1}`);

function sample(turbine, position, round) {
  const wind = 8 + 4 * Math.sin(round / 90 + position);
  const vibration = Array.from({ length: 64 }, (_, n) => Math.sin(n * wind) * 0.3);
  return { turbine, wind, kilowatts: Math.min(2300, 1.4 * wind ** 3), vibration };
}

async function nextBatch(round) {
  await delay(20);
  return TURBINES.map((turbine, position) => sample(turbine, position, round));
}

module.exports = { nextBatch };
