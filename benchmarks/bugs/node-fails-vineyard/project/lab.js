const { setTimeout: delay } = require('node:timers/promises');

const RIPE = 19;

async function titrate(load) {
  await delay(40);
  return Math.round((30 - load.brix) * 8) / 10;
}

async function recordAcidity(ledger, load) {
  const acidity = await titrate(load);
  await ledger.append('acidity', { parcel: load.parcel, acidity });
}

async function assess(ledger, load) {
  await ledger.append('sugar', { parcel: load.parcel, brix: load.brix });
  if (load.brix >= RIPE) return 1;
  recordAcidity(ledger, load);
  return 0.8;
}

module.exports = { assess };
