const { Lifecycle } = require('./lifecycle');
const { nextBatch } = require('./scada');
const { Output } = require('./output');

async function main() {
  const lifecycle = new Lifecycle();
  const output = new Output();
  process.once('SIGHUP', () => lifecycle.stop());

  for (let round = 0; !lifecycle.stopping; round++) {
    const batch = await lifecycle.guard(nextBatch(round));
    if (!batch) break;
    output.add(batch);
    if (round % 200 === 0) console.log(round, output.summary());
  }
  console.log('final', output.summary());
}

main();
