// A thread that ends evaluated code which loops after an `await`, where `vm`'s timeout no longer reaches.
// It looks at the main thread's stack first, so that it never ends the app's own work.

const { Session } = require("node:inspector");
const { workerData } = require("node:worker_threads");

const GRACE_MS = 200;

setTimeout(() => {
  const session = new Session();
  const ours = new Set();
  session.connectToMainThread();
  session.on(
    "Debugger.scriptParsed",
    ({ params }) => params.url === workerData.script && ours.add(params.scriptId),
  );
  session.on("Debugger.paused", ({ params }) => {
    const terminateOnResume = params.callFrames.some(({ location }) => ours.has(location.scriptId));
    session.post("Debugger.resume", { terminateOnResume });
  });
  session.post("Debugger.enable");
  session.post("Debugger.pause");
  setInterval(() => session.post("Debugger.pause"), GRACE_MS); // until the main thread is free to end this one
}, workerData.timeout + GRACE_MS);
