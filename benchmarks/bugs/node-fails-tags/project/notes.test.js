import assert from "node:assert";
import test from "node:test";
import { problems } from "./notes.js";

test("an empty title", () => {
  assert.deepEqual(problems({ title: "", tags: [] }), ["title"]);
});

test("a bad tag", () => {
  assert.deepEqual(problems({ title: "Tea", tags: ["Hot!"] }), ["tag Hot!"]);
});

test("good tags", () => {
  assert.deepEqual(problems({ title: "Tea", tags: ["drinks", "hot"] }), []);
});
