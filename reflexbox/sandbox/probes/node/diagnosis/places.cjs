// Places in the code, as the frames that `sandbox/crashes` describes.

const { findSourceMap } = require("node:module");
const path = require("node:path");
const { callSites } = require("../callsites.cjs");
const { frame, mapOf } = require("../report.cjs");
const { fileOf } = require("../sourcemap.cjs");

const PROBE = path.dirname(__dirname);
const DEPTH = 16;
const DEEP = 50;
const LINE_END = 1e6;

let root = "/";
/** The project's scripts, with their maps. Jest and Vitest compile in memory, so only V8 knows those. */
const scripts = new Map();
const keys = new Map();

const isProbe = (url) => url.includes(PROBE);
const isOwn = (url) => Boolean(fileOf(url)?.startsWith(root)) && !url.includes("/node_modules/");

/** Turns the inspector's debugger on, which is told of all the scripts that there are, and of each new one. */
function followScripts({ session, call }, notice) {
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    if (isOwn(url) && (sourceMapURL || !scripts.has(fileOf(url)))) scripts.set(fileOf(url), sourceMapURL);
    keys.clear();
    notice?.({ scriptId, url, sourceMapURL });
  });
  call("Debugger.enable");
}

/** The columns at which a line's code from each line of source starts. One that a compiler has added has none. */
function startsIn(url, lineNumber) {
  const map = isOwn(url) && mapOf(fileOf(url), scripts.get(fileOf(url)));
  return map ? map.starts(lineNumber) : [0];
}

/** Of a place as V8 gives it. With no column, the line is enough. */
function frameAt({ url, lineNumber, columnNumber = LINE_END, functionName, locals }) {
  const name = functionName || "(anonymous)";
  if (!isOwn(url)) return { file: url, line: lineNumber + 1, function: name };
  const entry = findSourceMap(url)?.findEntry(lineNumber, columnNumber);
  const sourceMapURL = scripts.get(fileOf(url));
  if (!entry?.originalSource) return frame({ url, sourceMapURL, lineNumber, columnNumber, name, locals });
  return {
    file: fileOf(entry.originalSource) ?? fileOf(url),
    line: entry.originalLine + 1,
    function: name,
    locals,
  };
}

/** The places of the calls that led to `above`, those that await it included. */
function stackBelow(above, deep = false) {
  return callSites(above, deep ? DEEP : DEPTH).map((site) => ({
    url: site.getFileName() ?? "",
    lineNumber: site.getLineNumber() - 1,
    columnNumber: site.getColumnNumber() - 1,
    functionName: site.getFunctionName(),
  }));
}

const interruptedBy = (caller) => stackBelow(caller, true).filter(({ url }) => url && !isProbe(url));

const exactly = ({ url, lineNumber, columnNumber }) => `${url}:${lineNumber}:${columnNumber}`;

/** The same for all places on one line of source. */
function keyOf(place) {
  if (!keys.has(exactly(place))) {
    const { file, line } = frameAt(place);
    keys.set(exactly(place), `${file}:${line}`);
  }
  return keys.get(exactly(place));
}

/** None, unless the debugger has told of them all. V8 forgets a script that has only data, which `require` does not. */
function ownModules() {
  return scripts.size ? [...new Set([...scripts.keys(), ...Object.keys(require.cache).filter(isOwn)])] : [];
}

function setRoot(folder) {
  root = folder;
}

module.exports = {
  followScripts,
  frameAt,
  interruptedBy,
  isOwn,
  isProbe,
  keyOf,
  ownModules,
  scripts,
  setRoot,
  stackBelow,
  startsIn,
};
