const assert = require("node:assert/strict");
const test = require("node:test");
const { lookUp } = require("./invites");

test("an unknown code", async () => {
  assert.equal(await lookUp("nope"), null);
});

test("an invitation to an organisation", async () => {
  assert.equal((await lookUp("k1")).target.name, "Example Ltd");
});
