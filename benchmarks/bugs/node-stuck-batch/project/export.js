const { Batcher } = require("./batcher");

async function main() {
  const progress = setInterval(() => process.stdout.write("."), 500);
  const batcher = new Batcher(2, async (rows) => rows.map((row) => `saved ${row}`));
  console.log(await Promise.all(["a", "b", "c"].map((row) => batcher.add(row))));
  clearInterval(progress);
}

main();
