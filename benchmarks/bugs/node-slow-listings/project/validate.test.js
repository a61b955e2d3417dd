const assert = require("node:assert/strict");
const test = require("node:test");
const schema = require("./schema");
const { validate } = require("./validate");

test("a good listing", () => {
  assert.deepEqual(validate({ sku: "KT-1", title: "Enamel teapot" }, schema), []);
});

test("a bad one", () => {
  assert.deepEqual(validate({ title: "Sale!" }, schema), ["sku is missing", "title is not in the right form"]);
});
