// Loaded into each Node process under --debug. It starts the debug adapter on a thread of the process, which
// reaches V8's inspector with no port, so children cannot collide and Node prints nothing about a debugger.

const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");
const { Worker, isMainThread } = require("node:worker_threads");
const { call } = require("./following.cjs");
const { mapAddressIn } = require("./sourcemap.cjs");

const ATTACH_MS = 30_000;
const DETACH_MS = 2_000;

function attach() {
  // Both start at 0, and the adapter sets them: the app may run; the inspector is let go.
  const [ready, detached] = [0, 1].map(() => new Int32Array(new SharedArrayBuffer(4)));
  const adapter = new Worker(path.join(__dirname, "adapter", "main.cjs"), {
    name: "reflexbox",
    workerData: {
      port: Number(process.env.REFLEXBOX_DEBUG_PORT),
      sdk: process.env.REFLEXBOX_SDK,
      ready,
      detached,
    },
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  adapter.on("error", () => {}); // the supervisor sees the connection close, and the app lives on
  adapter.unref();
  // A warning of the adapter's would start a read, which keeps the process from ending.
  for (const stream of [adapter.stdout, adapter.stderr]) stream.destroy();
  Atomics.wait(ready, 0, 0, ATTACH_MS); // the inspector is served even while this thread waits

  // A process that ends with a session open announces it on stderr, and waits.
  const detach = () => {
    adapter.postMessage("detach");
    Atomics.wait(detached, 0, 0, DETACH_MS);
    Atomics.wait(detached, 0, 1, 1); // the inspector's last message is handled in here
  };
  process.on("exit", detach);
  const kill = process._kill;
  process._kill = (pid, signal) => {
    const names = Object.entries(require("node:os").constants.signals);
    const handled = names.some(([name, number]) => number === signal && process.listenerCount(name));
    if (signal && !handled && [0, -1, process.pid, -process.pid].includes(Number(pid))) detach();
    return kill(pid, signal);
  };
}

// V8 can halt before a script that has a source map, but not before a CommonJS module, which it compiles as a
// function. So an empty script with the same name and map goes first, and breakpoints are placed while that is halted.
function announceSourceMaps() {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (code, filename, ...rest) {
    const address = !filename.includes("/node_modules/") && mapAddressIn(code);
    if (address) vm.runInThisContext(`0\n//# sourceMappingURL=${address}`, { filename, lineOffset: 2 ** 24 });
    return compile.call(this, code, filename, ...rest);
  };
}

// The adapter knows this script by name: it is where a thread stops once an error has proved to be uncaught.
function stopBeforeDying(error) {
  if (process.listenerCount("uncaughtException")) return;
  vm.runInThisContext("(error) => { debugger; }", { filename: "reflexbox:uncaught" })(error);
}

if (isMainThread) attach();
announceSourceMaps();
process.on("uncaughtExceptionMonitor", stopBeforeDying);

Object.defineProperty(process, Symbol.for("reflexbox.call"), { value: call });
Object.defineProperty(process, Symbol.for("reflexbox.await"), {
  value: (generator) => require("./awaiting.cjs").drive(generator),
});
