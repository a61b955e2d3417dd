// Follows the call that is being stepped through its awaits. V8 does not tell it from other calls of its function.
// An `await` makes a promise of its own, and the call goes on in that promise's `before` hook.

const { promiseHooks } = require("node:v8");
const vm = require("node:vm");
const { callSites, isHook } = require("./callsites.cjs");

const { nextTick } = process;
const { queueMicrotask } = globalThis;
// The adapter knows this script by name: it is where a thread stops once the call has ended and no step has arrived.
const tellLeft = vm.runInThisContext("() => { debugger; }", { filename: "reflexbox:left" });

const isCall = (site) => !site.isAsync() && !isHook(site);
const framesBelow = (above, most = Number.POSITIVE_INFINITY) => callSites(above, most).filter(isCall).length;

const call = {
  /** `running` while it is on the stack, then `waiting` or `ended`. */
  state: undefined,
  /** The promise that it last awaited. */
  awaited: undefined,
  /** The promise that it last settled. Once an async function has ended, that is its own. */
  settled: undefined,
  follow,
  forget,
};
let depth;
/** The promise that stands for its `await`. */
let own;
let unhook;

function init(promise, parent) {
  if (!parent) return;
  // To await what is no promise makes two, one after the other.
  if (parent === own || (call.state === "running" && framesBelow(init, depth + 2) === depth))
    [own, call.awaited, call.state] = [promise, parent, "waiting"];
}

function before(promise) {
  if (promise === own) run(framesBelow(before) + 1);
  else if (call.state === "running") call.state = "ended";
}

function settled(promise) {
  if (call.state === "running" && framesBelow(settled, depth + 2) === depth) call.settled = promise;
}

function run(frames) {
  [depth, own, call.state] = [frames, undefined, "running"];
  // After the callbacks that its end sets off, in which the step may yet arrive, and before any other work.
  queueMicrotask(() => nextTick(() => call.state && call.state !== "waiting" && tellLeft()));
}

/** The newest frame of a paused thread. This is called by an expression, which has a frame of its own. */
function follow() {
  unhook ??= promiseHooks.createHook({ init, before, settled });
  call.awaited = call.settled = undefined;
  run(framesBelow(follow) - 1);
}

function forget() {
  unhook?.();
  call.state = call.awaited = call.settled = own = unhook = undefined;
}

module.exports = { call };
