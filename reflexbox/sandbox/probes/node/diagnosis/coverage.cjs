// The project's lines that have run, by V8's coverage.

const { clearTimeout, setTimeout } = require("node:timers"); // tests install fake clocks
const { Inspector } = require("../inspector.cjs");
const { followScripts, frameAt, isAdded, isOwn } = require("./places.cjs");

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
  #sources = new Map();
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
      if (!this.#sources.has(scriptId))
        this.#sources.set(scriptId, call("Debugger.getScriptSource", { scriptId }).scriptSource);
      for (const lineNumber of linesRun(this.#sources.get(scriptId), functions, coarse))
        if (!isAdded(url, lineNumber)) yield frameAt({ url, lineNumber });
    }
  }

  /** V8 counts branches only in what it compiles while coverage is on, so that stays on for a next watch. */
  stop() {
    covering.timer = setTimeout(uncover, LINGER_MS).unref();
  }
}

/** A line counts if its start ran, but `if (x) return` only when it returned. Ranges come outermost first. */
function* linesRun(source, functions, coarse) {
  const ran = new Uint8Array(source.length);
  for (const { ranges, isBlockCoverage } of functions)
    for (const { startOffset, endOffset, count } of ranges)
      ran.fill(count && (isBlockCoverage || coarse) ? 1 : 0, startOffset, endOffset);
  let offset = 0;
  for (const [lineNumber, text] of source.split("\n").entries()) {
    const start = text.search(/[^\s}]/);
    const isRun = start >= 0 && ran[offset + start] && !text.startsWith(VITES_EXPORT);
    if (isRun && (!GUARDED.test(text) || ran[offset + text.trimEnd().length - 1])) yield lineNumber;
    offset += text.length + 1;
  }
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
