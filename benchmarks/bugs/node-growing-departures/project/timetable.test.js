const assert = require("node:assert/strict");
const test = require("node:test");
const { departures } = require("./timetable");

test("the first train from a platform", () => assert.equal(departures("central", 2)[0].time, "04:01"));
test("an unknown station", () => assert.equal(departures("moon"), null));
