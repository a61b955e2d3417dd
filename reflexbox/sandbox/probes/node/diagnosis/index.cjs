// A diagnosis leaves its order in a file, and signals the processes that are already running. Until then nothing is loaded.

const { existsSync } = require("node:fs");
const { BroadcastChannel, isMainThread } = require("node:worker_threads");

const { REFLEXBOX_COMMAND, REFLEXBOX_PROBE, REFLEXBOX_TREE } = process.env;
const ORDER = `${REFLEXBOX_COMMAND ?? REFLEXBOX_PROBE}.${REFLEXBOX_TREE}`;

function attend(interrupted) {
  try {
    if (existsSync(ORDER)) require("./orders.cjs").attend(ORDER, interrupted);
  } catch {
    // The diagnosis says that this process did not answer.
  }
}

/** The supervisor has come in by the inspector's port, or the main thread by a worker's inspector. */
function interrupt() {
  if (isMainThread) process._debugEnd();
  // Until this returns, a pause would never end.
  require("../throws.cjs").unwatched(() =>
    attend(isMainThread || require("./places.cjs").interruptedBy(interrupt).length > 0),
  );
}

if (isMainThread) process.on("SIGURG", () => attend(false));
else new BroadcastChannel("reflexbox").unref().onmessage = () => attend(false);
Object.defineProperty(process, Symbol.for("reflexbox.attend"), { value: interrupt });
attend(false);
