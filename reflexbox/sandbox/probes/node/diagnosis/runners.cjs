// Where tests start and end, under `node:test`, Mocha, Jest, Vitest and tape. Both call `turn(ended, failed, next)`.

const { createHook } = require("node:async_hooks");
const { EventEmitter } = require("node:events");
const Module = require("node:module");
const { promiseHooks } = require("node:v8");

/** The test that has started this process or thread, if one has. */
const STARTED_BY = process.env.REFLEXBOX_TEST ?? "";

/** `node:test` does not export its class, but each test is an async resource. */
function hookNodeTest(turn) {
  const init = (_, type, __, resource) => {
    if (type !== "Test") return;
    hook.disable();
    const kind = Object.getPrototypeOf(resource);
    for (const name of ["run", "postRun"]) {
      const method = kind[name];
      kind[name] = function (...rest) {
        const isTest = this.constructor === kind.constructor && this.parent;
        if (isTest && name === "run") turn("", false, this.name);
        else if (isTest) turn(this.name, !(this.passed || this.isTodo));
        return method.apply(this, rest);
      };
    }
  };
  const hook = createHook({ init }).enable();
  return () => hook.disable();
}

/** Has `notice` see each event of a class's emitters first. */
function overhear({ prototype }, notice) {
  prototype.emit = function (...told) {
    notice(this, ...told);
    return EventEmitter.prototype.emit.apply(this, told);
  };
}

function hookMocha(Runner, turn) {
  overhear(Runner, (_, event, test) => {
    if (event === "test") turn("", false, test.fullTitle());
    if (event === "test end") turn(test.fullTitle(), test.state === "failed");
  });
}

function hookTape(Test, turn) {
  overhear(Test, (test, event) => {
    if (event === "prerun") turn("", false, test.name);
    if (event === "end") turn(test.name, !test._ok);
  });
}

/** Jest tells an environment of each event, if that has a method for it. */
function hookJest({ prototype }, turn) {
  prototype.handleTestEvent ??= ({ name, test }) => {
    if (name === "test_start") turn("", false, test.name);
    if (name === "test_done") turn(test.name, test.errors.length > 0);
  };
}

/** Vitest's modules cannot be reached, but a global has its present test, and it awaits after each change of that. */
function hookVitest(turn) {
  const nameOf = (task) => (task?.type === "test" ? task.name : "");
  let current;
  return promiseHooks.onInit(() => {
    const before = current;
    current = globalThis.__vitest_worker__?.current;
    if (current !== before) turn(nameOf(before), before?.result?.state === "fail", nameOf(current));
  });
}

/** Returns what takes the hooks out again. */
function hookTests(notice) {
  function turn(ended, failed, next = "") {
    process.env.REFLEXBOX_TEST = next;
    notice(ended, failed, next);
  }
  const [load, unhook] = [Module._load, (process.env.VITEST ? hookVitest : hookNodeTest)(turn)];
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    if (/\/runner(\.c?js)?$/.test(request) && loaded?.constants?.EVENT_TEST_END) hookMocha(loaded, turn);
    if (request === "./lib/test" && loaded?.prototype?._assert) hookTape(loaded, turn);
    if (request.includes("jest-environment-") && loaded?.TestEnvironment)
      hookJest(loaded.TestEnvironment, turn);
    return loaded;
  };
  return () => {
    Module._load = load;
    unhook();
  };
}

module.exports = { STARTED_BY, hookTests };
