// --eval: code runs on the app's own thread, in the scope of its entry module.

const inspector = require("node:inspector");
const { performance } = require("node:perf_hooks");
const { clearTimeout, setTimeout } = require("node:timers");
const { inspect, types } = require("node:util");
const vm = require("node:vm");
const { isPlumbing, peek, preview } = require("./preview.cjs");
const { compiles, returningLast } = require("./snippets.cjs");

require("./entry.cjs");

const ENTRY = Symbol.for("reflexbox.entry");
const RUN = Symbol.for("reflexbox.run");
const LOOP_HEAD = /(?<![.\w$])(while\s*\(|for\s*\((?![^;)]*\s(of|in)\s)[^;]*;[^;]*;)/g;
const SHOWN = { depth: 4, maxArrayLength: 100, maxStringLength: 10_000, breakLength: 110 };
const builtIn = new Set(Object.getOwnPropertyNames(globalThis));
const now = performance.now.bind(performance);
const checks = new Map();
let evaluations = 0;

process[Symbol.for("reflexbox.check")] = (number) => checks.get(number)?.();

const inEntry = (code) => (process[ENTRY] ?? vm.runInThisContext)(code);

/** `eval` allows neither `await` nor `return`. Code with one goes in a function, which returns its last expression. */
function runnable(code) {
  const body = code.replace(/[\s;]+$/, "");
  if (/^\s*\{/.test(body) && compiles(`(${body}\n)`)) return `(${body}\n)`; // an object, not a block
  if (!/\bawait\b/.test(code) && compiles(code)) return code;
  return returningLast(code, (inner) => `(async () => {${inner}\n})()`) ?? code;
}

/**
 * `vm`'s timeout does not reach past an `await`, and ending a microtask by force can abort Node. So each loop's head
 * gets a check. V8 tells which matches are code: only there does a stray `@` break it.
 */
function withChecks(code, check) {
  const heads = [...code.matchAll(LOOP_HEAD)].slice(0, 100).reverse();
  return heads.reduce((checked, { 0: head, index }) => {
    const [before, after] = [checked.slice(0, index + head.length), checked.slice(index + head.length)];
    if (compiles(`${before}@${after}`)) return checked;
    return [`${before}${check},${after}`, `${before}${check}${after}`].find(compiles) ?? checked;
  }, code);
}

async function evaluate(plain, { code, seconds }) {
  const [number, timeout] = [++evaluations, Math.ceil(seconds * 1000)];
  const late = `The code did not finish in ${seconds} s.`;
  const source = withChecks(runnable(code), `process[Symbol.for("reflexbox.check")](${number})`);
  const due = now() + timeout;
  let timer;
  checks.set(number, () => {
    if (now() > due) throw late;
  });
  process[RUN] = () => inEntry(`${source}\n//# sourceURL=reflexbox:eval`);
  try {
    const result = vm.runInThisContext('process[Symbol.for("reflexbox.run")]()', {
      timeout,
      displayErrors: false,
    });
    const deadline = new Promise((_, reject) => {
      timer = setTimeout(reject, timeout, late);
    });
    const value = await Promise.race([result, deadline]);
    const text = types.isNativeError(value) ? String(value) : inspect(value, SHOWN);
    return { text: text.slice(0, 50_000), value: plain(value) };
  } catch (error) {
    throw error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late : error;
  } finally {
    clearTimeout(timer);
    if (now() < due - 1) checks.delete(number); // a function that it left in the app may loop as it likes
  }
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
