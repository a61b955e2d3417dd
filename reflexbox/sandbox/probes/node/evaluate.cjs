// --eval: code runs on the app's own thread, in the scope of its entry module.

const inspector = require("node:inspector");
const path = require("node:path");
const { clearTimeout, setTimeout } = require("node:timers");
const { inspect, types } = require("node:util");
const vm = require("node:vm");
const { Worker } = require("node:worker_threads");
const { isPlumbing, peek, preview } = require("./preview.cjs");

require("./entry.cjs");

const ENTRY = Symbol.for("reflexbox.entry");
const RUN = Symbol.for("reflexbox.run");
const SCRIPT = "reflexbox:eval";
const SHOWN = { depth: 4, maxArrayLength: 100, maxStringLength: 10_000, breakLength: 110 };
const builtIn = new Set(Object.getOwnPropertyNames(globalThis));

const inEntry = (code) => (process[ENTRY] ?? vm.runInThisContext)(code);

function compiles(code) {
  try {
    return Boolean(new vm.Script(code));
  } catch {
    return false;
  }
}

/** `eval` allows neither `await` nor `return`. Code with one goes in a function, which returns its last expression. */
function runnable(code) {
  const body = code.replace(/[\s;]+$/, "");
  if (/^\s*\{/.test(body) && compiles(`(${body}\n)`)) return `(${body}\n)`; // an object, not a block
  if (!/\bawait\b/.test(code) && compiles(code)) return code;
  const breaks = [...body.matchAll(/[;\n}]/g)].map(({ index }) => index + 1).slice(-100);
  const returning = [0, ...breaks].map((at) => `${body.slice(0, at)}\n;return (${body.slice(at)}\n)`);
  return [...returning, code].map((inner) => `(async () => {${inner}\n})()`).find(compiles) ?? code;
}

async function evaluate(plain, { code, seconds }) {
  const timeout = Math.ceil(seconds * 1000);
  const late = new Error(`The code did not finish in ${seconds} s.`);
  process[RUN] = () => inEntry(`${runnable(code)}\n//# sourceURL=${SCRIPT}`);
  let value;
  try {
    value = vm.runInThisContext('process[Symbol.for("reflexbox.run")]()', { timeout, displayErrors: false });
  } catch (error) {
    throw error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late.message : error;
  }
  if (typeof peek(value, "then") === "function") {
    const options = { workerData: { timeout, script: SCRIPT }, env: {}, execArgv: [] };
    const watchdog = new Worker(path.join(__dirname, "watchdog.cjs"), options).on("error", () => {});
    let timer;
    const deadline = new Promise((_, reject) => {
      timer = setTimeout(reject, timeout, late.message);
    });
    try {
      value = await Promise.race([value, deadline]);
    } finally {
      clearTimeout(timer);
      watchdog.terminate();
    }
  }
  const text = types.isNativeError(value) ? String(value) : inspect(value, SHOWN);
  return { text: text.slice(0, 50_000), value: plain(value) };
}

/** No reflection shows a closure's names, but the inspector does. On its own thread it answers at once. */
function namesInEntry() {
  const session = new inspector.Session();
  const call = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => {
      answer = result;
    });
    return answer;
  };
  const members = ({ objectId }) => call("Runtime.getProperties", { objectId, ownProperties: true });
  session.connect();
  try {
    const door = call("Runtime.evaluate", { expression: 'process[Symbol.for("reflexbox.entry")]' }).result;
    const scopes = members(door).internalProperties.find(({ name }) => name === "[[Scopes]]").value;
    return members(scopes)
      .result.filter(({ value }) => /^(Closure|Module)/.test(value.description))
      .flatMap(({ value }) => members(value).result.map(({ name }) => name));
  } finally {
    session.disconnect();
  }
}

function globals() {
  const declared = (process[ENTRY] ? namesInEntry() : []).map((name) => {
    try {
      return [name, inEntry(name)];
    } catch {
      return [name, undefined]; // its declaration has not run yet
    }
  });
  const added = Object.keys(globalThis).filter((name) => !builtIn.has(name));
  return [...declared, ...added.map((name) => [name, peek(globalThis, name)])]
    .filter(([name]) => !isPlumbing(name) && name !== "require" && name !== "arguments")
    .slice(0, 500)
    .map(([name, value]) => ({ name, type: typeof value, value: preview(value).slice(0, 300) }));
}

function offer(link) {
  const { plain } = require(`${process.env.REFLEXBOX_SDK}/node/plain.cjs`);
  link.methods.evaluate = (params) => evaluate(plain, params);
  link.methods.globals = globals;
  link.introduce({ evaluates: true });
}

module.exports = { offer };
