// One step as the user means it, made of as many of V8's as that takes.

const { isDeepStrictEqual } = require("node:util");
const { Call } = require("./call.cjs");
const { LIBRARIES } = require("./scripts.cjs");
const { Stop } = require("./stop.cjs");
const { keep } = require("./throws.cjs");

/** V8 steps by statement and we by line, but a step must end even in a loop that is all on one line. */
const STEPS_ON_A_LINE = 100;
const [OVER, OUT] = ["Debugger.stepOver", "Debugger.stepOut"];

class Step {
  #inspector;
  #scripts;
  #command;
  #from;
  /** The deepest stack in which the step may end. */
  #deepest;
  #left = STEPS_ON_A_LINE;
  #unwinding = false;
  #result;
  #snares = [];
  /** Whether only libraries are left to return to. V8's step out would then end in the next request. */
  #isOutermost;
  #isRecursive;
  #top;
  /** Not known in a library, nor over a `yield`, after which V8 finds the generator by itself. */
  #call;
  /** Over a `for await`, V8 at times follows the generator and loses the call. So its whole function is watched. */
  #isAtALoop;

  constructor(inspector, scripts, command, { callFrames, asyncStackTrace }) {
    this.#inspector = inspector;
    this.#scripts = scripts;
    this.#command = command;
    this.#from = {
      ...scripts.locate(callFrames[0].location),
      depth: callFrames.length,
      name: callFrames[0].functionName,
    };
    this.#deepest =
      { [OVER]: callFrames.length, [OUT]: callFrames.length - 1 }[command] ?? Number.POSITIVE_INFINITY;
    const callers = callFrames.slice(1).map(({ functionName, location }) => ({ functionName, ...location }));
    for (let trace = asyncStackTrace; trace?.description === "await"; trace = trace.parent)
      callers.push(...trace.callFrames);
    this.#top = callFrames[0];
    this.#isRecursive = callers.some(({ functionName }) => functionName === this.#from.name);
    this.#isOutermost = !this.#from.library && callers.every((each) => scripts.locate(each).library);
  }

  async begin() {
    const { location, functionLocation, returnValue } = this.#top;
    const line = this.#from.library
      ? ""
      : (await this.#scripts.lines(location.scriptId))[location.lineNumber];
    if (line && !/\byield\b/.test(line)) this.#call = new Call(this.#inspector);
    await this.#call?.follow();
    if (this.#isOutermost && this.#command === OUT && !returnValue)
      await this.#snare(functionLocation, "return");
    this.#isAtALoop = this.#call && this.#command === OVER && /\bfor await\b/.test(line);
    if (this.#snares.length) this.#inspector.call("Debugger.resume");
    else this.#move(this.#command);
  }

  /** Whether a pause is in other work, which runs while the call waits. A step out may end in a caller that does not. */
  async isAside({ reason, callFrames }) {
    if ((await this.#call?.state()) !== "waiting") return false;
    const isBack = callFrames.length < this.#from.depth && !this.#isOfFunction(callFrames[0]);
    return !(this.#command === OUT && isBack && reason === "step");
  }

  /** Go on from a pause that `isAside`. V8 may have spent the step on it, so the whole function is watched. */
  async passOver() {
    if (!this.#snares.length)
      await this.#snare(this.#top.functionLocation, this.#command === OUT && "return");
    await this.#inspector.call("Debugger.resume");
  }

  /** The details of the stop, once the call has ended with nothing of the project's to come back to. */
  async left() {
    await this.#noteOutcome();
    return { callFrames: [], asyncStackTrace: undefined, result: this.#result };
  }

  /** Go on from a throw, to wherever it is caught. That may be a library, which V8 must then not skip. */
  async threw({ data, callFrames }) {
    await this.#note("raised", data);
    this.#unwinding = true;
    await this.#inspector.call("Debugger.setBlackboxPatterns", { patterns: [] });
    if (callFrames.length > this.#deepest && !this.#snares.length)
      await this.#snare(callFrames.at(-this.#deepest).location);
    await this.#inspector.call(callFrames.length > this.#deepest ? OUT : OVER);
  }

  /** The details of the stop if the step ends here. Otherwise it goes on. */
  async arrived({ callFrames }) {
    const [top, ...callers] = callFrames;
    const here = this.#scripts.locate(top.location);
    const depth = callFrames.length;
    if (!this.#unwinding && this.#isOfFunction(top) && (await this.#call?.isResumed())) this.#rebase(depth);
    const unwinding = this.#unwinding;
    if (unwinding && depth > this.#deepest) return this.#move(OUT);
    await this.#unsnare();
    const hasEnded = (await this.#call?.state()) === "ended";
    if (hasEnded && this.#isOfFunction(top) && !this.#isRecursive) return this.left();
    if (hasEnded) await this.#noteOutcome();
    const isOwn = top.functionName === this.#from.name && depth <= this.#from.depth;
    if (this.#isOutermost && top.returnValue && isOwn) {
      await this.#note("return", top.returnValue);
      return { callFrames: callers, asyncStackTrace: undefined, result: this.#result };
    }
    const gone =
      hasEnded ||
      depth < this.#from.depth ||
      (top.functionName !== this.#from.name && depth === this.#from.depth);
    if (!gone) this.#result = undefined;
    // esbuild's CommonJS reaches each export through a getter, which it maps to the file's first line.
    const exportGetter =
      callers[0]?.functionName === "get" && this.#scripts.locate(callers[0].location).generated;
    if (here.generated || exportGetter || (here.library && !(unwinding && gone)))
      return this.#move(this.#onward);
    const stayed =
      !gone && depth === this.#from.depth && here.file === this.#from.file && here.line === this.#from.line;
    if (top.returnValue && !gone && top.functionName === this.#from.name) {
      await this.#note("return", top.returnValue);
      // With only libraries left to return to, V8 would not pause again until the project's code next runs.
      const next = callers[0] && this.#scripts.locate(callers[0].location);
      if (!next || next.library) return { callFrames: callers, result: this.#result };
      return this.#move(this.#onward);
    }
    return stayed && this.#left-- > 0 ? this.#move(this.#onward) : { result: gone && this.#result };
  }

  end() {
    return Promise.all([this.#call?.forget(), this.#unsnare()]);
  }

  /** Node resumes a call under frames of its own, which differ from one time to the next. */
  #rebase(depth) {
    this.#deepest += depth - this.#from.depth;
    this.#from.depth = depth;
  }

  #isOfFunction({ functionLocation }) {
    return isDeepStrictEqual(functionLocation, this.#top.functionLocation);
  }

  async #noteOutcome() {
    const { scriptId, lineNumber } = this.#top.functionLocation;
    const isAsync = /\basync\b/.test((await this.#scripts.lines(scriptId))[lineNumber]);
    const outcome = await this.#call.outcome(isAsync);
    if (outcome && !this.#result) await this.#note(...outcome);
  }

  async #unsnare() {
    if (!this.#unwinding && !this.#snares.length) return;
    this.#unwinding = false;
    const lifting = this.#snares
      .splice(0)
      .map((snare) => this.#inspector.call("Debugger.removeBreakpoint", snare));
    await Promise.all([
      ...lifting,
      this.#inspector.call("Debugger.setBlackboxPatterns", { patterns: LIBRARIES }),
    ]);
  }

  /** Watch the places that are left in a frame. V8 cannot step out of an async function that has thrown. */
  async #snare(location, only) {
    const request = { start: location, restrictToFunction: true };
    const { locations } = await this.#inspector.call("Debugger.getPossibleBreakpoints", request);
    const placing = locations
      .filter(({ type }) => !only || type === only)
      .map((place) => this.#inspector.call("Debugger.setBreakpoint", { location: place }));
    this.#snares = (await Promise.allSettled(placing)).flatMap(({ value }) => value ?? []);
  }

  get #onward() {
    return this.#command === OUT ? OVER : this.#command;
  }

  async #move(command) {
    if (this.#isAtALoop && !this.#snares.length) await this.#snare(this.#top.functionLocation);
    await this.#inspector.call(command);
  }

  async #note(how, value) {
    this.#result = {
      name: `(${how}) ${this.#from.name}`,
      value: await keep(this.#inspector, value, Stop.GROUP),
    };
  }
}

module.exports = { Step };
