// The project's lines that each test ran, and the errors that were thrown in them.

const { byFile, Coverage } = require("./coverage.cjs");
const { Raised } = require("./raised.cjs");
const { Refusals } = require("./refusals.cjs");
const { STARTED_BY, hookTests } = require("./runners.cjs");

const MOST_RUNS = 2_000;
const WHOLE =
  "Branches inside Node's functions that had run before the watch. After a restart, they are told apart.";

function watch() {
  const asked = process.env.REFLEXBOX_TURNS;
  if (asked) return require("./turns.cjs").watch(JSON.parse(asked));
  const coverage = new Coverage();
  const sight = { runs: [], swallowed: [] };
  const raised = new Raised();
  const refusals = new Refusals();
  let over = false;

  function turn(test, failed) {
    if (over) return;
    const lines = byFile(coverage.take({ coarse: true }));
    if (failed || sight.runs.length < MOST_RUNS) sight.runs.push({ test, failed, lines });
    const swallowed = raised.take().map((each) => ({ ...each, test }));
    if (sight.swallowed.length < MOST_RUNS) sight.swallowed.push(...swallowed);
  }

  const unhook = hookTests(turn);

  function finish() {
    turn(STARTED_BY, false);
    if (STARTED_BY) sight.runs.at(-1).part = 1;
    over = true;
    unhook();
    raised.stop();
    const failures = refusals.stop();
    coverage.stop();
    return { ...sight, failures, unseen: coverage.isCoarse ? [WHOLE] : [] };
  }
  return { finish };
}

module.exports = { watch };
