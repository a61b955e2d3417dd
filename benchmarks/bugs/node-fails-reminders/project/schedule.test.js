const assert = require("node:assert/strict");
const test = require("node:test");
const { plan } = require("./schedule");

test("defaults", () => {
  assert.deepEqual(plan({}, ["09:00"]), [{ channel: "mail", at: "08:45" }]);
});

test("no meetings", () => {
  assert.deepEqual(plan({}, []), []);
});

test("an hour ahead", () => {
  const user = { preferences: { leadMinutes: 60 } };
  assert.equal(plan(user, ["09:00"])[0].at, "08:00");
});

test("at the start", () => {
  const user = { preferences: { leadMinutes: 0, channel: "push" } };
  assert.deepEqual(plan(user, ["09:00"]), [{ channel: "push", at: "09:00" }]);
});
