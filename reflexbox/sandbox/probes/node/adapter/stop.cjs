// What can be seen of a thread until it next moves: its frames, their scopes, and expressions in them.

const { stripTypeScriptTypes } = require("node:module");
const path = require("node:path");
const { compiles, yielding } = require("../snippets.cjs");
const { Values, describe } = require("./values.cjs");

const EVALUATE_MS = 3_000;
const DRIVE = `process[Symbol.for("reflexbox.await")]`;
const LOCAL = ["block", "catch", "with", "local", "eval"];
const EVENT_LOOP = { functionName: "(event loop)", location: { lineNumber: -1 }, scopeChain: [] };
const TITLES = { closure: "Closure", module: "Module", script: "Module", global: "Global" };

/** The calls that led here across awaits, timers and callbacks. Only their places are known. */
function awaiting(trace) {
  if (!trace) return [];
  const frames = trace.callFrames.map((location) => {
    return { functionName: location.functionName, location, scopeChain: [], async: true };
  });
  return [...frames, ...awaiting(trace.parent)];
}

/** As `x as any` or `x!.y`, where Node can strip them. */
function withoutTypes(code) {
  try {
    return compiles(code) ? code : stripTypeScriptTypes(code);
  } catch {
    return code; // V8 will say what is wrong with it
  }
}

class Stop {
  static GROUP = "stop";
  #inspector;
  #scripts;
  #frames;
  #error;
  #result;

  /** `details` may replace the `callFrames` of the `paused` event, and add an `error` or the `result` of a call. */
  constructor(inspector, scripts, paused, details) {
    const { callFrames = [], asyncStackTrace, error, result } = { ...paused, ...details };
    this.#inspector = inspector;
    this.#scripts = scripts;
    this.#frames = [
      ...(paused && !callFrames.length ? [EVENT_LOOP] : callFrames),
      ...awaiting(asyncStackTrace),
    ];
    this.#error = error;
    this.#result = result;
    this.paused = paused;
    this.values = new Values(inspector);
  }

  frames() {
    if (!this.paused) throw new Error("The thread is running.");
    return this.#frames.map(({ functionName, location, async }, index) => {
      const { url, file, line } = this.#scripts.locate(location);
      const source = file ? { name: path.basename(file), path: file } : { name: url };
      const name = functionName || "(anonymous)";
      return { id: index + 1, name: async ? `async ${name}` : name, source, line, column: 1 };
    });
  }

  scopes(frameId) {
    const frame = this.#frames[frameId - 1];
    if (!frame) return [];
    const chain = frame.scopeChain;
    const inFunction = chain.some(({ type }) => type === "local");
    const local = chain.filter(({ type }) => LOCAL.includes(type) || (!inFunction && type === "module"));
    const scope = (name, list, presentationHint) => {
      return {
        name,
        presentationHint,
        variablesReference: this.values.refer(list),
        expensive: name === "Global",
      };
    };
    const titles = new Set(chain.filter((one) => !local.includes(one)).map(({ type }) => TITLES[type]));
    return [
      scope("Local", () => this.#locals(frame, local), "locals"),
      ...[...titles].map((title) => {
        return scope(title, () => this.values.ofScopes(chain.filter(({ type }) => TITLES[type] === title)));
      }),
    ];
  }

  async evaluate(typed, frameId) {
    const code = withoutTypes(typed);
    // In a static block `await` is no name, so `await (x)` cannot pass for a call.
    const generator =
      /\bawait\b/.test(code) && !compiles(`class Strict { static { ${code}\n} }`) && yielding(code);
    const expression = generator ? `${DRIVE}(${generator})` : code;
    const frame = this.#frames[frameId - 1];
    const request = { objectGroup: Stop.GROUP, generatePreview: true, silent: true, timeout: EVALUATE_MS };
    const printed = [];
    const hear = ({ params }) =>
      printed.push(
        params.args.map((each) => (each.type === "string" ? each.value : describe(each))).join(" "),
      );
    const prints = generator || code.includes("console.");
    if (prints) await this.#inspector.call("Runtime.enable"); // which first repeats all that was printed before
    this.#inspector.on("Runtime.consoleAPICalled", hear);
    const call = frame?.callFrameId
      ? this.#inspector.call("Debugger.evaluateOnCallFrame", {
          ...request,
          expression,
          callFrameId: frame.callFrameId,
        })
      : this.#evaluateAfterwards(expression, frame?.scopeChain ?? [], request);
    const { result, exceptionDetails } = await call
      .catch((error) => {
        const late = /terminated/.test(error.message);
        throw late ? new Error(`The expression was ended after ${EVALUATE_MS / 1000} s.`) : error;
      })
      .finally(() => {
        this.#inspector.off("Runtime.consoleAPICalled", hear);
        if (prints) this.#inspector.call("Runtime.disable");
      });
    if (exceptionDetails) throw new Error(describe(result));
    const { value, type, variablesReference } = this.values.variable(code, result);
    if (printed.length)
      return {
        result: [...printed, ...(result.type === "undefined" ? [] : [value])].join("\n"),
        variablesReference: 0,
      };
    return { result: value, type, variablesReference };
  }

  exceptionInfo() {
    if (!this.#error) throw new Error("The thread did not stop on an exception.");
    const { className = "Uncaught", description } = this.#error;
    const text = describe(this.#error);
    const [, exceptionId = className, message = text] =
      /^(\w*(?:Error|Exception)\b[^:\n]*): (.*)/s.exec(text) ?? [];
    return {
      exceptionId,
      description: message,
      breakMode: "unhandled",
      details: { stackTrace: description },
    };
  }

  async #locals(frame, scopes) {
    const extra = [];
    const self = frame.this?.objectId && (await this.#scripts.thisOf(frame));
    if (self?.type === "object" && !["global", "Object"].includes(self.className)) extra.push(["this", self]);
    if (this.#result && frame === this.#frames[0]) extra.push([this.#result.name, this.#result.value]);
    const shown = extra.map(async ([name, value]) =>
      this.values.variable(name, await this.values.previewed(value)),
    );
    return [...(await this.values.ofScopes(scopes)), ...(await Promise.all(shown))];
  }

  /** With no live frame, the copies of its scopes stand in for it. Only `Runtime.evaluate` takes a timeout. */
  async #evaluateAfterwards(expression, scopes, request) {
    if (!scopes.length) return this.#inspector.call("Runtime.evaluate", { ...request, expression });
    const lent = 'globalThis[Symbol.for("reflexbox.scopes")]';
    await this.#inspector.call("Runtime.callFunctionOn", {
      objectId: scopes[0].object.objectId,
      functionDeclaration: `function (...scopes) { ${lent} = scopes; }`,
      arguments: scopes.map(({ object }) => ({ objectId: object.objectId })),
    });
    const within = scopes.reduce(
      (inner, _, index) => `with (${lent}[${index}]) ${inner}`,
      `eval(${JSON.stringify(expression)})`,
    );
    return this.#inspector.call("Runtime.evaluate", { ...request, expression: within });
  }
}

module.exports = { Stop };
