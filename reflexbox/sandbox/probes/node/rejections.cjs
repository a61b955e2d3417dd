// What a library rejects with is never thrown in the project's code, since an `await` only passes it on. But each
// function that awaited is on the stack as it ends, and the error's own stack has the line at which it waited.

const { setImmediate } = require("node:timers");
const { promiseHooks } = require("node:v8");
const { callSites } = require("./callsites.cjs");
const { stateOf } = require("./inspector.cjs");
const { framesHere, isOwn } = require("./throws.cjs");

const MOST_SETTLED = 200;
const MOST_FRAMES = 3;

/** By error. A heap's snapshot knows it by this name, and passes over it. */
const awaiters = new (class ReflexboxThrows extends WeakMap {})();
/** Of this turn of the event loop, once it has had a rejection. */
let ended;

/** A look at the frames is a pause, which would end the step. */
const isStepping = () => process[Symbol.for("reflexbox.call")]?.state;

/** The frames of the project's functions that end before the event loop's next turn. */
function noteEnds() {
  const frames = [];
  let left = MOST_SETTLED;
  const unhook = promiseHooks.onSettled(function settled(promise) {
    if (left-- <= 0 || frames.length === MOST_FRAMES || isStepping()) return;
    const site = callSites(settled, 2).find((each) => each.getFileName() !== "node:internal/promise_hooks");
    const isEnd = site && !site.isAsync() && isOwn(site.getFileName() ?? "");
    const frame = isEnd && framesHere()?.find(({ locals }) => locals);
    if (frame) frames.push({ ...frame, promise });
  });
  setImmediate(() => {
    unhook();
    ended = undefined;
  });
  return frames;
}

/** `then` is called if any of the project's functions has ended after it. */
function follow(error, then) {
  if (awaiters.has(error)) return;
  ended ??= noteEnds();
  awaiters.set(error, ended);
  if (then) setImmediate(() => awaitersOf(error).length && then(error));
}

/** The frames that may have awaited `error`, with the locals that they had at their end. */
const awaitersOf = (error) => awaiters.get(error) ?? [];

/** Those that surely passed it on, each at its first line. An error of `fetch`'s has no stack that would tell more. */
function passersOf(error) {
  const passers = awaitersOf(error).filter(({ promise }) => stateOf(promise)[1] === error);
  return passers.map((each) => ({
    ...each,
    ...each.start,
    name: `${each.name || "(anonymous)"}, at an await`,
  }));
}

module.exports = { awaitersOf, follow, passersOf };
