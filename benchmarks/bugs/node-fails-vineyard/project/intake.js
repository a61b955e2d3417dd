const { assess } = require('./lab');

const PENCE_PER_KILO = { chardonnay: 210, pinot: 240, bacchus: 170 };

async function receive(ledger, load) {
  await ledger.append('weighed', { parcel: load.parcel, kilos: load.kilos });
  const factor = await assess(ledger, load);
  await ledger.append('priced', {
    parcel: load.parcel,
    pence: Math.round(load.kilos * PENCE_PER_KILO[load.grape] * factor),
  });
}

module.exports = { receive };
