// The project's lines that each test ran, by V8's coverage, and the errors that were thrown in them.

const { Inspector } = require("../inspector.cjs");
const { frameAt, isOwn } = require("./places.cjs");
const { Raised } = require("./raised.cjs");
const { hookTests } = require("./runners.cjs");

const MOST_RUNS = 2_000;
const LINGER_MS = 60_000;
const WHOLE =
  "Branches inside Node's functions that had run before the watch. After a restart, they are told apart.";

/** By script. Jest compiles files itself, so Node knows nothing of their maps. */
const maps = new Map();
let covering;

/** V8 counts branches only in what it compiles while coverage is on, so that stays on for the passing run to follow. */
function cover() {
  clearTimeout(covering?.timer);
  if (!covering) {
    covering = new Inspector();
    covering.session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
      if (isOwn(url)) maps.set(scriptId, sourceMapURL);
    });
    covering.call("Debugger.enable");
    covering.call("Profiler.enable");
    covering.call("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }
  covering.call("Profiler.takePreciseCoverage");
  return covering;
}

function uncover() {
  covering.call("Profiler.stopPreciseCoverage");
  covering.session.disconnect();
  covering = undefined;
}

function watch() {
  const { call } = cover();
  const sight = { runs: [], swallowed: [] };
  const sources = new Map();
  const raised = new Raised();
  let over = false;

  function turn(test, failed) {
    if (over) return;
    const lines = {};
    for (const { scriptId, url, functions } of call("Profiler.takePreciseCoverage").result) {
      if (!isOwn(url)) continue;
      if (functions.some(({ isBlockCoverage, ranges }) => ranges[0].count && !isBlockCoverage))
        sight.unseen = [WHOLE];
      if (!sources.has(scriptId))
        sources.set(scriptId, call("Debugger.getScriptSource", { scriptId }).scriptSource);
      for (const lineNumber of linesRun(sources.get(scriptId), functions)) {
        const { file, line } = frameAt({ url, lineNumber, sourceMapURL: maps.get(scriptId) });
        lines[file] ??= [];
        lines[file].push(line);
      }
    }
    if (failed || sight.runs.length < MOST_RUNS) sight.runs.push({ test, failed, lines });
    const swallowed = raised.take().map((each) => ({ ...each, test }));
    if (sight.swallowed.length < MOST_RUNS) sight.swallowed.push(...swallowed);
  }

  const unhook = hookTests(turn);

  function finish() {
    turn("", false);
    over = true;
    unhook();
    raised.stop();
    covering.timer = setTimeout(uncover, LINGER_MS).unref();
    return sight;
  }
  return { finish };
}

/** A line counts if all of it ran, so `if (x) return` does only when it returned. Ranges come outermost first. */
function* linesRun(source, functions) {
  const ran = new Uint8Array(source.length);
  for (const { startOffset, endOffset, count } of functions.flatMap(({ ranges }) => ranges))
    ran.fill(Math.min(count, 1), startOffset, endOffset);
  let offset = 0;
  for (const [lineNumber, text] of source.split("\n").entries()) {
    const [start, end] = [text.search(/[^\s}]/), text.replace(/[\s{]+$/, "").length];
    if (start >= 0 && !ran.subarray(offset + start, offset + end).includes(0)) yield lineNumber;
    offset += text.length + 1;
  }
}

module.exports = { watch };
