const { setImmediate: tick } = require("node:timers/promises");
const leases = require("./leases");

async function download(feed) {
  await tick();
  return Array.from({ length: 1500 }, (_, row) => ({ sku: `${feed}-${row}`, stock: row % 9 }));
}

exports.run = async function run(feed) {
  const rows = await download(feed);
  let done = 0;
  const lease = leases.acquire(feed, () => `${done} of ${rows.length}`);
  if (!lease) return null;
  try {
    let units = 0;
    for (const row of rows) {
      units += row.stock;
      if (++done % 500 === 0) await tick();
    }
    return { rows: done, units };
  } finally {
    lease.release();
  }
};
