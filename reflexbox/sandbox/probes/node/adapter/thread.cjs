// One JavaScript thread as a DAP debuggee. Each public method answers the request of its name.

const { LIBRARIES, OURS, Scripts } = require("./scripts.cjs");
const { Step } = require("./step.cjs");
const { Stop } = require("./stop.cjs");
const { Throws, keyOf } = require("./throws.cjs");
const { describe } = require("./values.cjs");

const THREAD = 1;
const ASYNC_DEPTH = 8;
const IDLE_MS = 200;

class Thread {
  #inspector;
  #name;
  #connection;
  #scripts;
  #configure;
  /** The current stop, or a stand-in without frames while the thread runs. */
  #stop;
  #step;
  #pausing;
  #throws;
  #lastShownError;

  constructor(inspector, name, connection) {
    this.#inspector = inspector;
    this.#name = name;
    this.#connection = connection;
    this.#scripts = new Scripts(inspector, (breakpoint) => {
      connection.event("breakpoint", { reason: "changed", breakpoint });
    });
    this.#stop = new Stop(inspector, this.#scripts);
    this.#throws = new Throws(inspector, this.#scripts);
    this.configured = new Promise((resolve) => {
      this.#configure = resolve;
    });
    inspector.on("Debugger.paused", ({ params }) => this.#paused(params));
  }

  initialize() {
    return {
      supportsConfigurationDoneRequest: true,
      supportsConditionalBreakpoints: true,
      supportsExceptionInfoRequest: true,
      exceptionBreakpointFilters: [
        { filter: "uncaught", label: "Uncaught exceptions and rejections", default: true },
      ],
    };
  }

  async attach() {
    await Promise.all([
      this.#inspector.call("Debugger.enable"),
      this.#inspector.call("Debugger.setBlackboxPatterns", { patterns: LIBRARIES }),
      this.#inspector.call("Debugger.setAsyncCallStackDepth", { maxDepth: ASYNC_DEPTH }),
      this.#inspector.call("Debugger.setInstrumentationBreakpoint", {
        instrumentation: "beforeScriptWithSourceMapExecution",
      }),
    ]);
    this.#connection.event("process", { name: this.#name, systemProcessId: process.pid });
    this.#connection.event("initialized");
  }

  async setBreakpoints({ source, breakpoints = [] }) {
    return { breakpoints: await this.#scripts.setBreakpoints(source.path, breakpoints) };
  }

  setExceptionBreakpoints({ filters }) {
    return this.#throws.watch(filters.includes("uncaught"));
  }

  configurationDone() {
    this.#configure();
  }

  disconnect() {
    setImmediate(() => this.#connection.close());
  }

  threads() {
    return { threads: [{ id: THREAD, name: this.#name }] };
  }

  stackTrace({ startFrame = 0, levels }) {
    const frames = this.#stop.frames();
    return {
      stackFrames: frames.slice(startFrame, levels ? startFrame + levels : undefined),
      totalFrames: frames.length,
    };
  }

  scopes({ frameId }) {
    return { scopes: this.#stop.scopes(frameId) };
  }

  async variables({ variablesReference }) {
    return { variables: await this.#stop.values.list(variablesReference) };
  }

  evaluate({ expression, frameId }) {
    return this.#stop.evaluate(expression, frameId);
  }

  exceptionInfo() {
    return this.#stop.exceptionInfo();
  }

  continue() {
    this.#resume();
    return { allThreadsContinued: true };
  }

  next() {
    return this.#resume("Debugger.stepOver");
  }

  stepIn() {
    return this.#resume("Debugger.stepInto");
  }

  stepOut() {
    return this.#resume("Debugger.stepOut");
  }

  async pause() {
    if (this.#stop.paused || this.#pausing) return;
    // V8 pauses at the project's next statement, and a server that waits for a request runs none.
    const expression = "debugger\n//# sourceURL=reflexbox:idle";
    this.#pausing = setTimeout(() => this.#inspector.call("Runtime.evaluate", { expression }), IDLE_MS);
    await this.#inspector.call("Debugger.pause");
  }

  #resume(command) {
    const { paused } = this.#stop;
    if (!paused) throw new Error("The thread is running.");
    this.#stop = new Stop(this.#inspector, this.#scripts);
    if (command) {
      this.#step?.end();
      this.#step = new Step(this.#inspector, this.#scripts, command, paused);
    }
    this.#inspector.call("Runtime.releaseObjectGroup", { objectGroup: Stop.GROUP });
    // Not awaited: a thread that is let go may end before it answers.
    if (command) this.#step.begin();
    else this.#goOn();
  }

  /** From a pause that is no part of the step, if one is under way. */
  #goOn() {
    return this.#step ? this.#step.passOver() : this.#inspector.call("Debugger.resume");
  }

  async #paused(event) {
    await this.#scripts.settled;
    const { reason, data, callFrames } = event;
    if (reason === "instrumentation" || reason === "Break on start")
      return this.#inspector.call("Debugger.resume");
    const here = this.#scripts.locate(callFrames[0].location);
    const hit = this.#scripts.ids(event.hitBreakpoints);
    if (here.url === "reflexbox:uncaught") return this.#provedUncaught(event);
    if (here.url === "reflexbox:excerpt") return this.#inspector.call("Debugger.resume");
    // V8 does not see a `catch` beyond the edge of a `vm` script.
    const certain =
      data?.uncaught && !callFrames.some(({ functionName }) => functionName.startsWith("runIn"));
    if (reason === "exception" && certain) return this.#show(event, "exception", { error: data });
    if (here.url === "reflexbox:left" && this.#step)
      return this.#show(event, "step", await this.#step.left());
    const aside = await this.#step?.isAside(event);
    if (reason === "exception" || reason === "promiseRejection") {
      const isOfStep = this.#step && !aside && here.url !== "reflexbox:marker";
      return this.#throws.remember(event).finally(() => (isOfStep ? this.#step.threw(event) : this.#goOn()));
    }
    if (hit.length) return this.#show(event, "breakpoint", { hit, aside });
    if (here.url === "reflexbox:idle") {
      if (!this.#pausing) return this.#inspector.call("Debugger.resume");
      return this.#show(event, "pause", { callFrames: this.#unlessOurs(callFrames.slice(1)) });
    }
    if (this.#pausing) return this.#show(event, "pause", { callFrames: this.#unlessOurs(callFrames) });
    if (!this.#step) return this.#show(event, "breakpoint"); // a `debugger` statement
    if (aside) return this.#step.passOver();
    const end = await this.#step.arrived(event);
    if (end) this.#show(event, "step", end);
  }

  /** An idle app's only code to run is a timer of our own, in which it is as good as idle. */
  #unlessOurs(callFrames) {
    const urls = callFrames.map(({ location }) => this.#scripts.locate(location).url);
    const isOurs = (url) => !url || url.startsWith("node:") || OURS.some((folder) => url.includes(folder));
    return urls.every(isOurs) ? [] : callFrames;
  }

  /** The thread is about to die, and its stack is gone. Show the frames as they were at the throw. */
  async #provedUncaught(event) {
    const { callFrameId } = event.callFrames[0];
    const request = { callFrameId, expression: "error", objectGroup: Stop.GROUP };
    const { result: error } = await this.#inspector.call("Debugger.evaluateOnCallFrame", request);
    if (!this.#throws.watched || keyOf(error) === this.#lastShownError)
      return this.#inspector.call("Debugger.resume");
    return this.#show(event, "exception", { error, ...(await this.#throws.recall(error)) });
  }

  /** A step outlasts a stop that is `aside` from it, such as a log message's in another request. */
  #show(event, reason, { hit, aside, ...details } = {}) {
    clearTimeout(this.#pausing);
    this.#pausing = undefined;
    if (!aside) {
      this.#step?.end();
      this.#step = undefined;
    }
    this.#stop = new Stop(this.#inspector, this.#scripts, event, details);
    const { error } = details;
    if (error) this.#lastShownError = keyOf(error);
    const text = error && describe(error);
    this.#connection.event("stopped", {
      reason,
      text,
      threadId: THREAD,
      allThreadsStopped: true,
      hitBreakpointIds: hit,
      aside,
    });
  }
}

module.exports = { Thread };
