// V8 can only guess at a throw whether it will be caught. It takes a rejection that gets its handler a moment later
// for uncaught, and an error at the top of an ES module for caught. So such throws are remembered, the thread goes on,
// and their frames are shown only if it then dies of them.

const { pathsIn } = require("../mentions.cjs");
const { describe } = require("./values.cjs");

const KEPT_THROWS = 16;
const KEPT_FRAMES = 12;
/** Each costs milliseconds, so an app that catches a lot is left to V8's guess for a while. */
const [CAUGHT_THROWS, REST_MS] = [300, 30_000];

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
  #scripts;
  #kept = [];
  #count = 0;
  #caught = 0;

  constructor(inspector, scripts) {
    this.#inspector = inspector;
    this.#scripts = scripts;
  }

  watch(wanted) {
    this.watched = wanted;
    const state = this.#caught < CAUGHT_THROWS ? "all" : "uncaught";
    return this.#inspector.call("Debugger.setPauseOnExceptions", { state: wanted ? state : "none" });
  }

  #rest() {
    this.watch(this.watched);
    setTimeout(() => {
      this.#caught = 0;
      this.watch(this.watched);
    }, REST_MS).unref();
  }

  /** The crash probe, on the app's own thread, reports what a framework or a test runner catches. */
  async #tellProbe(reason, data, callFrames) {
    const values = [];
    const lent = ({ type, className, objectId, value, unserializableValue }) => ({
      type,
      className,
      index: values.push({ objectId, value, unserializableValue }) - 1,
    });
    const frames = callFrames.map(async (frame) => {
      const { functionName, functionLocation, location, scopeChain } = frame;
      const { url, file, line, library } = this.#scripts.locate(location);
      const script = { url: file ?? url, sourceMapURL: "" };
      const place = { functionName, script, location: { lineNumber: line - 1 } };
      if (library) return { ...place, scopeChain: [], this: {} };
      const scopes = scopeChain.map(({ type, object }) => ({ type, object: lent(object) }));
      const paths = pathsIn(await this.#scripts.lines(location.scriptId), location);
      const start = { lineNumber: this.#scripts.locate(functionLocation ?? location).line - 1 };
      return {
        ...place,
        functionLocation: start,
        paths,
        scopeChain: scopes,
        this: lent(await this.#scripts.thisOf(frame)),
      };
    });
    const paused = { reason, data: lent(data), callFrames: await Promise.all(frames) };
    return this.#inspector.call("Runtime.callFunctionOn", {
      objectId: callFrames[0].scopeChain[0].object.objectId,
      functionDeclaration: '(...given) => process[Symbol.for("reflexbox.thrown")](...given)',
      arguments: [{ value: paused }, ...values],
      silent: true,
    });
  }

  /** V8's scope objects are copies, so they stay as they were at the throw. */
  async remember({ reason, data, callFrames, asyncStackTrace }) {
    if (!data.uncaught && ++this.#caught === CAUGHT_THROWS) this.#rest();
    await this.#tellProbe(reason, data, callFrames).catch(() => {}); // its context may have no `process`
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
    // Its copies would keep values alive that the app has since replaced.
    const repeated = same ? this.#kept.splice(this.#kept.indexOf(same), 1) : [];
    for (const old of [...repeated, ...this.#kept.splice(KEPT_THROWS)]) {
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
