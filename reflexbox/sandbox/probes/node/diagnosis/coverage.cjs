// The project's lines that have run, by V8's coverage.

const { clearTimeout, setTimeout } = require("node:timers"); // tests install fake clocks
const { Inspector } = require("../inspector.cjs");
const { followScripts, frameAt, isOwn, startsIn } = require("./places.cjs");

const LINGER_MS = 60_000;
const GUARDED = /^[\s}]*(if|else)\b.*[^{\s|&(]\s*$/;
/** Its map gives this to the last line of what it exports. */
const VITES_EXPORT = "Object.defineProperty(__vite_ssr_exports__";

let covering;

function uncover() {
  covering.call("Profiler.stopPreciseCoverage");
  covering.session.disconnect();
  covering = undefined;
}

class Coverage {
  /** By a script's id. */
  #lines = new Map();
  /** Whether a function ran that V8 had compiled before, and whose branches it therefore does not count. */
  isCoarse = false;

  constructor() {
    clearTimeout(covering?.timer);
    if (!covering) {
      covering = new Inspector();
      followScripts(covering);
      covering.call("Profiler.enable");
    }
    // Each time, since `slow` turns it off for all.
    covering.call("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
    covering.call("Profiler.takePreciseCoverage");
  }

  /** The `file` and `line` of each that has run since this was last asked. Of a coarse function, all or none. */
  *take({ coarse = false } = {}) {
    const { call } = covering;
    for (const { scriptId, url, functions } of call("Profiler.takePreciseCoverage").result) {
      if (!isOwn(url)) continue;
      this.isCoarse ||= functions.some(({ isBlockCoverage, ranges }) => ranges[0].count && !isBlockCoverage);
      if (!this.#lines.has(scriptId))
        this.#lines.set(scriptId, [
          ...linesOf(url, call("Debugger.getScriptSource", { scriptId }).scriptSource),
        ]);
      for (const line of linesRun(this.#lines.get(scriptId), functions, coarse)) {
        line.frame ??= frameAt(line);
        yield line.frame;
      }
    }
  }

  /** V8 counts branches only in what it compiles while coverage is on, so that stays on for a next watch. */
  stop() {
    covering.timer = setTimeout(uncover, LINGER_MS).unref();
  }
}

/** Each line of source in a script, with the offsets that must run for it to count: `if (x) return` has to return. */
function* linesOf(url, code) {
  let offset = 0;
  for (const [lineNumber, whole] of code.split("\n").entries()) {
    const columns = whole.startsWith(VITES_EXPORT) ? [] : startsIn(url, lineNumber);
    for (const [index, column] of columns.entries()) {
      const text = whole.slice(column, columns[index + 1]);
      const first = text.search(/[^\s}]/);
      const last = GUARDED.test(text) ? text.trimEnd().length - 1 : first;
      const at = offset + column;
      if (first >= 0) yield { url, lineNumber, columnNumber: column, first: at + first, last: at + last };
    }
    offset += whole.length + 1;
  }
}

/** Ranges come outermost first. */
function linesRun(lines, functions, coarse) {
  const ran = new Uint8Array((lines.at(-1)?.last ?? 0) + 1);
  for (const { ranges, isBlockCoverage } of functions)
    for (const { startOffset, endOffset, count } of ranges)
      ran.fill(count && (isBlockCoverage || coarse) ? 1 : 0, startOffset, endOffset);
  return lines.filter(({ first, last }) => ran[first] && ran[last]);
}

/** As a run's `lines`. */
function byFile(places) {
  const lines = {};
  for (const { file, line } of places) {
    lines[file] ??= [];
    lines[file].push(line);
  }
  return lines;
}

module.exports = { byFile, Coverage };
