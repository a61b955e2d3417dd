// V8 can only guess at a throw whether it will be caught. It takes a rejection that gets its handler a moment later
// for uncaught, and an error at the top of an ES module for caught. So such throws are remembered, the thread goes on,
// and their frames are shown only if it then dies of them.

const { describe } = require("./values.cjs");

const KEPT_THROWS = 16;
const KEPT_FRAMES = 12;
/** Each costs milliseconds, so an app that catches a lot is soon left to V8's guess. */
const CAUGHT_THROWS = 300;

const keyOf = (error) => error.description ?? describe(error);

/** A handle that outlives the pause, for as long as `objectGroup` does. */
async function keep(inspector, remote, objectGroup) {
  if (!remote.objectId) return remote;
  const request = {
    objectId: remote.objectId,
    functionDeclaration: "function () { return this; }",
    objectGroup,
  };
  return (await inspector.call("Runtime.callFunctionOn", request)).result;
}

class Throws {
  watched = false;
  #inspector;
  #kept = [];
  #count = 0;
  #caught = 0;

  constructor(inspector) {
    this.#inspector = inspector;
  }

  watch(wanted) {
    this.watched = wanted;
    const state = this.#caught < CAUGHT_THROWS ? "all" : "uncaught";
    return this.#inspector.call("Debugger.setPauseOnExceptions", { state: wanted ? state : "none" });
  }

  /** V8's scope objects are copies, so they stay as they were at the throw. */
  async remember({ data, callFrames, asyncStackTrace }) {
    if (!data.uncaught && ++this.#caught === CAUGHT_THROWS) this.watch(this.watched);
    const key = keyOf(data);
    const same = this.#kept.find((kept) => kept.key === key);
    if (same?.callFrames.length > callFrames.length) return; // thrown again, from further out
    const group = `throw ${this.#count++}`;
    const frames = callFrames.map(async ({ functionName, location, scopeChain }, index) => {
      const scopes = index < KEPT_FRAMES ? scopeChain.filter(({ type }) => type !== "global") : [];
      const copies = scopes.map(async ({ type, object }) => ({
        type,
        object: await keep(this.#inspector, object, group),
      }));
      return { functionName, location, scopeChain: await Promise.all(copies) };
    });
    this.#kept.unshift({ key, group, asyncStackTrace, callFrames: await Promise.all(frames) });
    for (const old of this.#kept.splice(KEPT_THROWS)) {
      this.#inspector.call("Runtime.releaseObjectGroup", { objectGroup: old.group });
    }
  }

  /** The `callFrames` and `asyncStackTrace` of an error's throw. If that was missed, the places in its stack. */
  async recall(error) {
    const wrapsReason = error.className === "UnhandledPromiseRejection"; // Node's, for a reason that is no error
    const kept = this.#kept.find(({ key }) => wrapsReason || key === keyOf(error));
    if (kept) return { callFrames: kept.callFrames, asyncStackTrace: kept.asyncStackTrace };
    const asking = this.#inspector.call("Runtime.getExceptionDetails", { errorObjectId: error.objectId });
    const { exceptionDetails: details } = await asking.catch(() => ({}));
    const places = details?.stackTrace?.callFrames ?? [];
    const callFrames = places.map((location) => ({
      functionName: location.functionName,
      location,
      scopeChain: [],
    }));
    return { callFrames, asyncStackTrace: undefined };
  }
}

module.exports = { Throws, keep, keyOf };
