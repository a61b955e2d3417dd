import assert from "node:assert/strict";
import test from "node:test";
import { due } from "../src/invoice.js";

test("spring", () => assert.equal(due({ year: 2024, month: 3 }), "2024-04"));
test("winter", () => {
  const issued = { year: 2024, month: 12 };
  assert.equal(due(issued), "2025-01");
});
test("autumn", () => assert.equal(due({ year: 2024, month: 10 }), "2024-11"));
