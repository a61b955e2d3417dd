const { startDirectory } = require('./directory');
const { createClient } = require('./client');

async function main() {
  const server = await startDirectory();
  const client = createClient(`http://127.0.0.1:${server.address().port}`);
  const summary = { enriched: 0, unknown: 0 };
  for (let id = 1; id <= 24; id += 1) {
    const profile = await client.profile(id);
    summary[profile ? 'enriched' : 'unknown'] += 1;
  }
  console.log(summary);
  server.close();
  server.closeAllConnections();
}

main();
