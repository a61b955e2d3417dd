const { withLedger } = require('./ledger');
const { receive } = require('./intake');
const { days } = require('./deliveries');

async function main() {
  const day = process.argv[2] ?? 'monday';
  const rows = await withLedger(async (ledger) => {
    for (const load of days[day]) await receive(ledger, load);
  });
  console.log(`${day}: ${rows.length} ledger rows`);
}

main();
