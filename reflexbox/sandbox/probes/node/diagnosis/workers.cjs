// Worker threads and forked workers. A thread hears no signal, and a test runner kills both before they have reported.
//
// While one measures it keeps a mark: a file beside the order, whose size says how far its report has come.

const { ChildProcess } = require("node:child_process");
const { readdirSync, rmSync, statSync, truncateSync, writeFileSync } = require("node:fs");
const { signals } = require("node:os").constants;
const { basename, dirname, join } = require("node:path");
const { Worker, isMainThread, threadId } = require("node:worker_threads");
const { Inspector } = require("../inspector.cjs");

const [ASKED, REPORTING] = [1, 2];
const PATIENCE_MS = { [ASKED]: 3_000, [REPORTING]: 50_000 };
const [NUDGE_MS, STEP_MS] = [200, 5];
const FATAL = [undefined, "SIGTERM", "SIGKILL"];
const ATTEND = JSON.stringify({
  id: 1,
  method: "Runtime.evaluate",
  params: { expression: 'process[Symbol.for("reflexbox.attend")]()', silent: true },
});

/** Has each worker thread read the order, on top of whatever it is running. */
function nudgeThreads() {
  if (!isMainThread) return;
  const { session, call } = new Inspector();
  const found = [];
  session.on("NodeWorker.attachedToWorker", ({ params }) => found.push(params.sessionId));
  call("NodeWorker.enable", { waitForDebuggerOnStart: false });
  for (const sessionId of found) call("NodeWorker.sendMessageToWorker", { sessionId, message: ATTEND });
  session.disconnect();
}

const stateOf = (mark) => statSync(mark, { throwIfNoEntry: false })?.size;

function advance(mark, state) {
  try {
    if (stateOf(mark) < state) truncateSync(mark, state);
  } catch {
    // Its worker has just reported.
  }
}

/** Blocks until they have reported, since this may be the last thing that the process does. Says whether all did. */
function collect(marks, nudge) {
  for (const mark of marks) advance(mark, ASKED);
  for (let waited = 0; marks.some((mark) => waited < PATIENCE_MS[stateOf(mark)]); waited += STEP_MS) {
    if (waited % NUDGE_MS === 0) nudge();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STEP_MS);
  }
  return !marks.some(stateOf);
}

class Workers {
  #order;
  #mark;
  #kill = ChildProcess.prototype.kill;
  #terminate = Worker.prototype.terminate;

  constructor(order) {
    const [kill, terminate] = [this.#kill, this.#terminate];
    [this.#order, this.#mark] = [order, `${order}.${process.pid}.${threadId}`];
    if (!isMainThread || process.send) writeFileSync(this.#mark, "");
    ChildProcess.prototype.kill = function (signal) {
      if (FATAL.includes(signal))
        collect([`${order}.${this.pid}.0`], () => this._handle?.kill(signals.SIGURG));
      return kill.call(this, signal);
    };
    Worker.prototype.terminate = function (...given) {
      if (isMainThread) collect([`${order}.${process.pid}.${this.threadId}`], nudgeThreads);
      return terminate.apply(this, given);
    };
    nudgeThreads();
  }

  /** Whether whoever started this worker waits for its report. */
  get isAsked() {
    return stateOf(this.#mark) >= ASKED;
  }

  /** Calls `own` for this thread's report, and then has the process's worker threads report. Says whether all did. */
  report(own) {
    advance(this.#mark, REPORTING);
    own();
    const [folder, start] = [dirname(this.#order), `${basename(this.#order)}.${process.pid}.`];
    const names = isMainThread ? readdirSync(folder).filter((name) => name.startsWith(start)) : [];
    const marks = names.map((name) => join(folder, name)).filter((mark) => mark !== this.#mark);
    return collect(marks, nudgeThreads);
  }

  stop() {
    [ChildProcess.prototype.kill, Worker.prototype.terminate] = [this.#kill, this.#terminate];
    rmSync(this.#mark, { force: true });
  }
}

module.exports = { Workers };
