// Remembers the frames and locals of each throw, since the stack is gone by the time an error proves to be uncaught.
//
// Only V8's debugger can read locals, and while it is on, a throw costs a millisecond and an await ten times the
// usual. So it runs on an allowance of time: what it costs is charged, it is switched off when nothing is left, and
// the allowance is earned back from a hundredth of the time that the event loop is idle. A busy app pays nothing more.

const { url: inspectorUrl } = require("node:inspector");
const { performance } = require("node:perf_hooks");
const { setTimeout } = require("node:timers");
const { isNativeError } = require("node:util").types;
const { promiseHooks } = require("node:v8");
const { runInThisContext } = require("node:vm");
const { Inspector } = require("./inspector.cjs");
const { askingForThis, linesOf, mentioned, pathsIn } = require("./mentions.cjs");
const { isOuter, isPlumbing, variable } = require("./preview.cjs");

const IS_JEST = /\bjest\b/.test(process.argv[1]);
// A test runner throws a good deal while it loads, and Jest for each file that it looks for in vain.
const COMMAND_MS = IS_JEST ? 3_000 : 400;
const ALLOWANCE_MS = process.env.REFLEXBOX_COMMAND ? COMMAND_MS : 100;
const SHARE_OF_IDLE = 0.01;
const PROMISE_MS = 0.002;
const EVAL_MS = 0.1;
const RECHECK_MS = 1_000;
const FRAMES_WITH_LOCALS = 8;
const FRAMES_WITH_MENTIONS = 2;
const LOCALS = 40;
const LOCAL_SCOPES = ["block", "catch", "local"];
const FORMATTING = ["log", "info", "debug", "warn", "error", "trace", "assert", "group", "groupCollapsed"];
const LIBRARY = /^(node|reflexbox):|\/node_modules\/|\/usr\/share\/nodejs\/|^$/;

const now = performance.now.bind(performance); // tests install fake clocks
const listeners = new Set();
const scripts = new Map();
/** A heap's snapshot knows it by this name, and passes over it. */
const thrown = new (class ReflexboxThrows extends WeakMap {})();
let onRejection;
let raise;
let lastPrimitive;
let lastUnparsed;
let allowance = ALLOWANCE_MS;
let idleSeen = 0;
let stopCounting;
let inspector;
let unbounded = false;

class Marker {}

const isOwn = (url) => !LIBRARY.test(url) && !url.includes(__dirname);
const call = (method, params) => inspector.call(method, params);

/** Reading a `let` or a `const` throws until its line has run. */
function declared(scope, names = Object.keys(scope)) {
  const entries = names.flatMap((name) => {
    try {
      return Object.hasOwn(scope, name) ? [[name, scope[name]]] : [];
    } catch {
      return [];
    }
  });
  return Object.fromEntries(entries);
}

/** With what else is named by the `paths`, which are by default those on the frame's line. */
function localsOf(frame, reader, paths) {
  const { scopeChain, location, callFrameId } = frame;
  const lines = callFrameId && (!paths || frame.this?.objectId) ? linesOf(location, reader) : undefined;
  const request = askingForThis(lines, frame);
  const self = (request && reader.call("Debugger.evaluateOnCallFrame", request)?.result) || frame.this;
  paths ??= pathsIn(lines, location);
  const inFunction = scopeChain.some(({ type }) => type === "local");
  const scopes = scopeChain.filter(
    ({ type }) => LOCAL_SCOPES.includes(type) || (!inFunction && type === "module"),
  );
  const outer = scopeChain.filter((each) => paths.length && each.type !== "global" && !scopes.includes(each));
  const [instance, ...objects] = reader.resolve([self, ...[...scopes, ...outer].map(({ object }) => object)]);
  const lists = objects.slice(0, scopes.length).map((scope, index) => {
    const variables = declared(scope);
    const topLevel = isOuter(scopes, index) || "__dirname" in variables;
    return Object.entries(variables).filter(([name, value]) => !(topLevel && isPlumbing(name, typeof value)));
  });
  const all = new Map(lists.reverse().flat());
  if (self.type === "object" && !["global", "Object"].includes(self.className)) all.set("this", instance);
  const shown = [...all].slice(0, LOCALS).map(([name, value]) => variable(name, value));
  const firsts = paths.map((path) => path.split(".")[0]);
  const named = objects.reverse().flatMap((scope) => Object.entries(declared(scope, firsts)));
  return [...mentioned(paths, new Map([["this", instance], ...named]), shown), ...shown].slice(0, LOCALS);
}

function remember({ data, callFrames, reason }, reader = inspector) {
  const [error] = reader.resolve([data]);
  if (thrown.has(error)) return; // thrown again, from further out
  let left = FRAMES_WITH_LOCALS;
  const frames = callFrames.map((frame) => {
    const script = frame.script ?? scripts.get(frame.location.scriptId) ?? { url: "" };
    const locals =
      isOwn(script.url) && left-- > 0
        ? localsOf(frame, reader, left < FRAMES_WITH_LOCALS - FRAMES_WITH_MENTIONS ? [] : frame.paths)
        : undefined;
    return { ...script, ...frame.location, name: frame.functionName, start: frame.functionLocation, locals };
  });
  if (left === FRAMES_WITH_LOCALS) {
    if (reason === "promiseRejection" && isNativeError(error)) onRejection?.(error);
    return; // the project's own code may yet throw it
  }
  if (Object(error) === error) thrown.set(error, frames);
  else lastPrimitive = { error, frames };
  for (const listener of error instanceof Marker ? [] : listeners) listener(error, frames);
}

function earn() {
  const idle = performance.nodeTiming.idleTime;
  allowance = Math.min(ALLOWANCE_MS, allowance + (idle - idleSeen) * SHARE_OF_IDLE);
  idleSeen = idle;
}

function charge(milliseconds) {
  if (!unbounded) allowance -= milliseconds;
  if (allowance > 0 || !stopCounting) return;
  earn();
  if (allowance > 0) return;
  stopCounting();
  stopCounting = undefined;
  call("Debugger.disable");
  scripts.clear();
  rest();
}

function rest() {
  setTimeout(() => {
    if (stopCounting) return;
    earn();
    if (allowance < ALLOWANCE_MS / 2 || inspectorUrl()) return rest();
    const began = now();
    watch();
    charge(now() - began);
  }, RECHECK_MS).unref();
}

function watch() {
  call("Debugger.enable", { maxScriptsCacheSize: 0 });
  call("Debugger.setPauseOnExceptions", { state: "all" });
  stopCounting = promiseHooks.onInit(() => charge(PROMISE_MS));
}

/** While an inspector is connected, V8 formats the arguments too, and its `%s` throws on an object with no `toString`. */
function bypassV8Console() {
  for (const name of FORMATTING) {
    const method = console.Console.prototype[name].bind(console);
    console[name] = Object.defineProperty(method, "name", { value: name });
  }
}

function start() {
  bypassV8Console();
  inspector = new Inspector();
  if (IS_JEST) inspector.reachNewContexts(); // it runs each file of tests in one
  const { session } = inspector;
  session.on("Debugger.scriptFailedToParse", ({ params }) => {
    lastUnparsed = params.url;
  });
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    if (url) scripts.set(scriptId, { url, sourceMapURL: LIBRARY.test(url) ? "" : sourceMapURL });
    else allowance -= EVAL_MS;
  });
  session.on("Debugger.paused", ({ params }) => {
    const began = now();
    try {
      if (params.data) remember(params);
    } catch {
      // A report without locals is better than a warning in the app's output.
    }
    // V8 has spent about this long describing the frames.
    charge(now() - began + 0.2 + 0.1 * params.callFrames.length);
  });
  inspector.resolve([]); // its first use evaluates code, which is best not done in a pause
  watch();
}

/** Under the debugger, its adapter sees the throws. Each handle in the `paused` event is an index of `values`. */
function hearFromAdapter() {
  const value = (paused, ...values) =>
    remember(paused, { resolve: (handles) => handles.map(({ index }) => values[index]) });
  Object.defineProperty(process, Symbol.for("reflexbox.thrown"), { value });
}

/** The frames where `error` was first thrown, if that was seen. Node wraps a rejection's reason if it is no error. */
function framesAtThrow(error, wrapped) {
  return thrown.get(error) ?? (wrapped || lastPrimitive?.error === error ? lastPrimitive?.frames : undefined);
}

/** Those of the project's calls that are under way, if throws are being watched. */
function framesHere() {
  // From a script that is not among those which the debugger has V8 skip.
  raise ??= runInThisContext("(error) => { try { throw error; } catch {} }", {
    filename: "reflexbox:marker",
  });
  const marker = new Marker();
  raise(marker);
  return thrown.get(marker)?.slice(1);
}

/** Tells `listener` of each throw that is seen in the project's code. */
const hear = (listener) => listeners.add(listener);

/** Tells `listener` of each error that a library rejects a promise with, with none of the project's code on the stack. */
function hearRejections(listener) {
  onRejection = listener;
}

function unwatched(work) {
  if (stopCounting) call("Debugger.setPauseOnExceptions", { state: "none" });
  work();
  if (stopCounting) call("Debugger.setPauseOnExceptions", { state: "all" });
}

/** A throw is expected, so the whole allowance is there for it. */
function refill() {
  allowance = ALLOWANCE_MS;
  if (inspector && !stopCounting && !inspectorUrl()) watch();
}

/** As `hear`, whatever it costs, until the returned function is called. */
function hearAll(listener) {
  refill();
  hear(listener);
  unbounded = true;
  return () => {
    unbounded = false;
    listeners.delete(listener);
  };
}

module.exports = {
  IS_JEST,
  framesAtThrow,
  framesHere,
  hear,
  hearAll,
  hearFromAdapter,
  hearRejections,
  isOwn,
  lastUnparsed: () => lastUnparsed,
  localsOf,
  refill,
  start,
  unwatched,
};
