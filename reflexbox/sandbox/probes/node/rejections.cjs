// What a library rejects with is never thrown in the project's code, since an `await` only passes it on. But each
// function that awaited is on the stack as it ends, and the error's own stack may have the line at which it waited.

const { setImmediate } = require("node:timers");
const { promiseHooks } = require("node:v8");
const { callSites, isHook } = require("./callsites.cjs");
const { statesOf } = require("./inspector.cjs");
const { framesHere, isOwn } = require("./throws.cjs");

const MOST_SETTLED = 200;
const MOST_FRAMES = 3;
/** Of the event loop. Express answers an error two after its handler has passed that on. */
const FRESH_TURNS = 3;

/** By error, its turn of the event loop. A heap's snapshot knows it by this name, and passes over it. */
const turns = new (class ReflexboxThrows extends WeakMap {})();
let current;

/** A look at the frames is a pause, which would end the step. */
const isStepping = () => process[Symbol.for("reflexbox.call")]?.state;

/** The frame of the project's function that has settled a promise, if one has. */
function endingBelow(hook) {
  try {
    const site = callSites(hook, 2).find((each) => !isHook(each));
    const isOurs = site && !site.isAsync() && isOwn(site.getFileName() ?? "");
    return isOurs && framesHere()?.find(({ locals }) => locals);
  } catch {
    return undefined; // an error in a hook would end the app
  }
}

/** Notes the frames of the project's functions that end in this turn. */
function beginTurn() {
  const turn = { frames: [], age: 0 };
  let left = MOST_SETTLED;
  const unhook = promiseHooks.onSettled(function settled(promise) {
    const frame = left-- > 0 && turn.frames.length < MOST_FRAMES && !isStepping() && endingBelow(settled);
    if (frame) turn.frames.push({ ...frame, promise });
  });
  const grow = () => ++turn.age < FRESH_TURNS && setImmediate(grow);
  setImmediate(() => {
    unhook();
    current = undefined;
    grow();
  });
  return turn;
}

/** `then` is called if any of the project's functions has ended after it. */
function follow(error, then) {
  if (turns.has(error)) return;
  current ??= beginTurn();
  turns.set(error, current);
  if (then) setImmediate(() => awaitersOf(error).length && then(error));
}

/** The frames that may have awaited `error`, with the locals that they had at their end. */
const awaitersOf = (error) => turns.get(error)?.frames ?? [];

/** What a function failed with just after `error` came: that, or an earlier one that a `finally` had held up. */
function passedOn(error, among) {
  const reasons = statesOf(awaitersOf(error).map(({ promise }) => promise)).map(([, reason]) => reason);
  const found = among.findLast((each) => reasons.includes(each));
  if (found && !awaitersOf(found).length) turns.set(found, turns.get(error));
  return found;
}

/** Whether a function has only just ended after it, and so has most likely caught it. */
const wasJustHandled = (error) => awaitersOf(error).length > 0 && turns.get(error).age < FRESH_TURNS;

module.exports = { awaitersOf, follow, passedOn, wasJustHandled };
