const assert = require("node:assert/strict");
const test = require("node:test");
const importer = require("./importer");
const leases = require("./leases");

test("a feed is imported once at a time", async () => {
  const [first, second] = await Promise.all([importer.run("a"), importer.run("a")]);
  assert.equal(first.rows, 1500);
  assert.equal(second, null);
  assert.deepEqual(leases.running(), {});
});
