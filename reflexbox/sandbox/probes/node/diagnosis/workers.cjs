// Worker threads and forked workers. A thread hears no signal, and a test runner kills both before they have reported.
//
// While one measures it keeps a mark: a file beside the order, whose size says how far its report has come.

const { ChildProcess } = require("node:child_process");
const { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { signals } = require("node:os").constants;
const { basename, dirname, join } = require("node:path");
const { BroadcastChannel, Worker, isMainThread, threadId } = require("node:worker_threads");
const { block } = require("../channel.cjs");
const { Inspector } = require("../inspector.cjs");

const [ASKED, REPORTING] = [1, 2];
const PATIENCE_MS = { [ASKED]: 3_000, [REPORTING]: 50_000 };
const [NUDGE_MS, STEP_MS] = [200, 5];
/** What time counts for while the worker waits for the disk. */
const ON_DISK = 0.1;
const FATAL = [undefined, "SIGTERM", "SIGKILL"];
const ATTEND = JSON.stringify({
  id: 1,
  method: "Runtime.evaluate",
  params: { expression: 'process[Symbol.for("reflexbox.attend")]()', silent: true },
});

/** Has each worker thread read the order at the next turn of its event loop. */
function signalThreads() {
  const channel = new BroadcastChannel("reflexbox");
  channel.postMessage("attend");
  channel.close();
}

/** As `signalThreads`, but on top of whatever it is running. */
function interruptThreads() {
  const { session, call } = new Inspector();
  const found = [];
  session.on("NodeWorker.attachedToWorker", ({ params }) => found.push(params.sessionId));
  call("NodeWorker.enable", { waitForDebuggerOnStart: false });
  for (const sessionId of found) {
    call("NodeWorker.sendMessageToWorker", { sessionId, message: ATTEND });
    call("NodeWorker.detach", { sessionId }); // which disconnecting does not do, and until which no pause there ends
  }
  session.disconnect();
}

const stateOf = (mark) => statSync(mark, { throwIfNoEntry: false })?.size;

/** Both sides do so at once, and writing cannot make a file shorter. */
function advance(mark, state) {
  try {
    if (stateOf(mark) < state) writeFileSync(mark, Buffer.alloc(state), { flag: "r+" });
  } catch {
    // Its worker has just reported.
  }
}

/** The kernel's letters for a process's threads that are alive. */
function statesOf(pid) {
  try {
    const folder = `/proc/${pid}/task`;
    const stats = readdirSync(folder).map((id) => readFileSync(`${folder}/${id}/stat`, "latin1"));
    return stats.map((stat) => stat[stat.lastIndexOf(") ") + 2]).filter((state) => state !== "Z");
  } catch {
    return existsSync(`/proc/${pid}`) ? ["R"] : []; // a thread has just ended, or the process has
  }
}

/** Blocks until they have reported, since this may be the last thing that the process does. Says whether all did. */
function collect(marks, nudge, pid = process.pid) {
  for (const mark of marks) advance(mark, ASKED);
  for (let [step, waited] = [0, 0]; marks.some((mark) => waited < PATIENCE_MS[stateOf(mark)]); step++) {
    const states = statesOf(pid);
    if (!states.length) break;
    if ((step * STEP_MS) % NUDGE_MS === 0) nudge();
    block(STEP_MS);
    waited += STEP_MS * (states.includes("D") ? ON_DISK : 1);
  }
  return !marks.some(stateOf);
}

class Workers {
  #order;
  #mark;
  #kill = ChildProcess.prototype.kill;
  #terminate = Worker.prototype.terminate;
  #nudge;

  constructor(order, symptom) {
    // An inspector that leaves makes V8 number the heap's objects anew, so that all would seem to have grown.
    this.#nudge = symptom === "growing" ? signalThreads : interruptThreads;
    const [kill, terminate, nudge] = [this.#kill, this.#terminate, this.#nudge];
    [this.#order, this.#mark] = [order, `${order}.${process.pid}.${threadId}`];
    if (!isMainThread || process.send) writeFileSync(this.#mark, "");
    ChildProcess.prototype.kill = function (signal) {
      if (FATAL.includes(signal))
        collect([`${order}.${this.pid}.0`], () => this._handle?.kill(signals.SIGURG), this.pid);
      return kill.call(this, signal);
    };
    Worker.prototype.terminate = function (...given) {
      if (isMainThread) collect([`${order}.${process.pid}.${this.threadId}`], nudge);
      return terminate.apply(this, given);
    };
    if (isMainThread) nudge();
  }

  /** Whether whoever started this worker waits for its report. */
  get isAsked() {
    return stateOf(this.#mark) >= ASKED;
  }

  /** Whoever waits for this worker then has more patience. */
  acknowledge() {
    advance(this.#mark, REPORTING);
  }

  /** Has the process's worker threads report, and says whether all did. */
  collect() {
    const [folder, start] = [dirname(this.#order), `${basename(this.#order)}.${process.pid}.`];
    const names = isMainThread ? readdirSync(folder).filter((name) => name.startsWith(start)) : [];
    const marks = names.map((name) => join(folder, name)).filter((mark) => mark !== this.#mark);
    return collect(marks, this.#nudge);
  }

  stop() {
    [ChildProcess.prototype.kill, Worker.prototype.terminate] = [this.#kill, this.#terminate];
    rmSync(this.#mark, { force: true });
  }
}

module.exports = { Workers };
