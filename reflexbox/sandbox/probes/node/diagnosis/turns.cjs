// A second run of a failing test, for the values at some lines when they last ran. `looks/turns.py` names them.

const { Inspector } = require("../inspector.cjs");
const { variable } = require("../preview.cjs");
const { mapOf } = require("../report.cjs");
const { fileOf } = require("../sourcemap.cjs");
const { IS_JEST, localsOf } = require("../throws.cjs");
const { followScripts, frameAt, isOwn } = require("./places.cjs");
const { STARTED_BY, hookTests } = require("./runners.cjs");

const MOST_STOPS = 1_000;
const DEPTH = 20;

/** Where a script's code for a line of source could stop. A compiler may have moved it, or joined it with others. */
function stopsFor({ file, line, names }, { scriptId, url, sourceMapURL }, { call }) {
  const mapped = mapOf(fileOf(url), sourceMapURL)?.generated(file, line - 1);
  const start = mapped ?? (fileOf(url) === file && { lineNumber: line - 1 });
  const range = { start: { scriptId, ...start }, end: { scriptId, lineNumber: start.lineNumber + 1 } };
  const { locations = [] } = (start && call("Debugger.getPossibleBreakpoints", range)) || {};
  return locations.filter(({ lineNumber, columnNumber, type }) => {
    const isPast = type === "return" && names.includes("return"); // it stops after the statement's end
    const frame = frameAt({ url, lineNumber, columnNumber: columnNumber - isPast });
    return frame.file === file && frame.line === line;
  });
}

/** A frame's own, those from further out that its line names, and its result if it is returning. */
function valuesOf(frame, names, inspector) {
  const values = localsOf(frame, inspector, names);
  const results = frame.returnValue ? inspector.resolve([frame.returnValue]) : [];
  return [...results.map((result) => variable(`${frame.functionName}()`, result)), ...values];
}

function watch({ test, lines }) {
  const inspector = new Inspector();
  const { session, call } = inspector;
  const scripts = new Map();
  /** By a breakpoint's id: its line, and how often it has stopped there. */
  const stops = new Map();
  const latest = new Map();
  let [turns, isUnderWay] = [[], STARTED_BY === test];

  function place(script) {
    for (const line of isUnderWay && isOwn(script.url) ? lines : [])
      for (const location of stopsFor(line, script, inspector))
        stops.set(call("Debugger.setBreakpoint", { location })?.breakpointId, { line, times: 0 });
  }

  function lift(line) {
    latest.delete(line);
    for (const [breakpointId, stop] of stops)
      if (stop.line === line && stops.delete(breakpointId))
        call("Debugger.removeBreakpoint", { breakpointId });
  }

  function stopped({ hitBreakpoints = [], callFrames }) {
    for (const stop of hitBreakpoints.flatMap((id) => stops.get(id) ?? [])) {
      const frames = callFrames.slice(0, DEPTH).map((frame, depth) => {
        const { location, functionName } = frame;
        const locals = depth ? undefined : valuesOf(frame, stop.line.names, inspector);
        return frameAt({ url: scripts.get(location.scriptId)?.url ?? "", ...location, functionName, locals });
      });
      Object.assign(frames[0], { file: stop.line.file, line: stop.line.line });
      const { stops: before = 0 } = latest.get(stop.line) ?? {};
      latest.set(stop.line, { frames, times: ++stop.times, stops: before + 1 });
      if (before >= MOST_STOPS) lift(stop.line);
    }
  }

  /** Several tests may have one name. The first of them that fails is meant. */
  function turn(ended, failed, next) {
    if (failed && ended === test && !turns.length) turns = [...latest.values()];
    lines.forEach(lift);
    isUnderWay = next === test && !turns.length;
    if (isUnderWay) scripts.forEach(place);
  }

  if (IS_JEST) inspector.reachNewContexts();
  followScripts(inspector, (script) => {
    scripts.set(script.scriptId, script);
    place(script);
  });
  session.on("Debugger.paused", ({ params }) => stopped(params));
  const unhook = hookTests(turn);

  function finish() {
    unhook();
    session.disconnect();
    return { turns: isUnderWay ? [...latest.values()] : turns };
  }
  return { finish };
}

module.exports = { watch };
