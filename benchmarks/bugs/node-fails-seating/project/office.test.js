const assert = require("node:assert/strict");
const test = require("node:test");
const { Hall } = require("./hall");
const { reserve } = require("./office");

test("a party sits together", () => {
  assert.deepEqual(reserve(new Hall(3, 4), "choir", 2).seats, ["A1", "A2"]);
});

test("a party wider than a row is refused", () => {
  assert.equal(reserve(new Hall(3, 4), "school", 5).ok, false);
});

test("two parties", () => {
  const hall = new Hall(3, 4);
  reserve(hall, "choir", 3);
  assert.deepEqual(reserve(hall, "club", 2), { ok: true, seats: ["B1", "B2"] });
});
