// The adapter's thread. The main thread and each worker get a DAP connection of their own to the supervisor.

const { Session } = require("node:inspector");
const { EventEmitter } = require("node:events");
const { promisify } = require("node:util");
const { parentPort, workerData } = require("node:worker_threads");
const { Connection } = require("./connection.cjs");
const { Thread } = require("./thread.cjs");

const { port, ready, detached } = workerData;

function raise(flag) {
  Atomics.store(flag, 0, 1);
  Atomics.notify(flag, 0);
}

/** A worker's inspector, whose messages travel inside those of the main thread's. */
class WorkerInspector extends EventEmitter {
  #waiting = new Map();
  #sent = 0;

  constructor(sessionId) {
    super();
    this.sessionId = sessionId;
  }

  call(method, params) {
    const id = ++this.#sent;
    const message = JSON.stringify({ id, method, params });
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result),
      );
      main.call("NodeWorker.sendMessageToWorker", { sessionId: this.sessionId, message }).catch(reject);
    });
  }

  receive(message) {
    if (message.method) this.emit(message.method, message);
    this.#waiting.get(message.id)?.(message);
    this.#waiting.delete(message.id);
  }
}

/** Resolves `started` when the thread may run: it is configured, or nobody is there to debug it. */
function serve(inspector, name) {
  const connection = new Connection(port);
  const thread = new Thread(inspector, name, connection);
  connection.answer(thread);
  return { connection, started: Promise.race([thread.configured, connection.closed]) };
}

function detach() {
  main.disconnect();
  raise(ready);
  raise(detached);
}

// Calls to a thread that has just ended fail, and no request may be there to take the blame.
process.on("unhandledRejection", () => {});
process.on("exit", detach);
parentPort.on("message", detach);

const main = new Session();
main.connectToMainThread();
main.call = promisify(main.post);

const workers = new Map();
main.on("NodeWorker.attachedToWorker", async ({ params: { sessionId, workerInfo } }) => {
  const inspector = new WorkerInspector(sessionId);
  if (workerInfo.url && !workerInfo.url.startsWith("node:") && !workerInfo.title.endsWith("reflexbox")) {
    const { connection, started } = serve(inspector, `worker ${workerInfo.workerId}`);
    workers.set(sessionId, { inspector, connection });
    await started;
  }
  inspector.call("Runtime.runIfWaitingForDebugger");
});
main.on("NodeWorker.receivedMessageFromWorker", ({ params }) => {
  workers.get(params.sessionId)?.inspector.receive(JSON.parse(params.message));
});
main.on("NodeWorker.detachedFromWorker", ({ params }) => {
  workers.get(params.sessionId)?.connection.close();
  workers.delete(params.sessionId);
});

const { connection, started } = serve(main, "main");
connection.closed.then(detach);
started
  .then(() => main.call("NodeWorker.enable", { waitForDebuggerOnStart: true }))
  .finally(() => raise(ready));
