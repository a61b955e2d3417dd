import assert from "node:assert/strict";
import test from "node:test";
import { health } from "./report.js";

const ok = (...times) => times.map((ms) => ({ status: 200, ms }));

test("no probes", () => {
  assert.equal(health([]), "unknown");
});

test("steady answers", () => {
  assert.equal(health(ok(120, 180, 140)), "healthy");
});

test("late answers", () => {
  assert.equal(health(ok(450, 610, 280)), "degraded");
});

test("many errors", () => {
  assert.equal(health([...ok(120), { status: 503, ms: 4 }]), "down");
});

test("one late answer among quick ones", () => {
  assert.equal(health(ok(85, 110, 640, 92, 130)), "healthy");
});
