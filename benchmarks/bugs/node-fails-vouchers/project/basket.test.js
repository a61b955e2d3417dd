const assert = require("node:assert/strict");
const test = require("node:test");
const { total } = require("./basket");

const items = [{ cents: 1000, count: 2 }];

test("no voucher", () => {
  assert.equal(total(items), 2000);
});

test("an empty basket", () => {
  assert.equal(total([]), 0);
});

test("a voucher and a typo", () => {
  assert.equal(total(items, "spr-1001, new2040"), 1500);
});

test("two vouchers", () => {
  assert.equal(total(items, "SPR-1001, NEW-2040"), 1200);
});
