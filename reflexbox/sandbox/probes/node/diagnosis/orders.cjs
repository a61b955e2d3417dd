// Carries out a diagnosis's order. `sandbox/diagnosis` describes the order, and what is sent back.

const { existsSync, readFileSync } = require("node:fs");
const { performance } = require("node:perf_hooks");
const { clearInterval, setInterval } = require("node:timers"); // tests install fake clocks
const { isMainThread } = require("node:worker_threads");
const { send } = require("../channel.cjs");
const places = require("./places.cjs");
const { Workers } = require("./workers.cjs");

/** A message ends with the item that passes this. One test of a large project runs thousands of lines. */
const BATCH_BYTES = 2 ** 17;
/** A worker thread is interrupted so often that it might not have moved. */
const RUN_ON_MS = 300;
const SILENT = "A worker thread that did not answer, as in a native call.";

let current;

function tell(sight, done = false) {
  for (const [name, items] of Object.entries(sight)) {
    let [batch, size] = [[], 0];
    for (const item of items) {
      size += JSON.stringify(item).length;
      batch.push(item);
      if (size > BATCH_BYTES) {
        send({ kind: "sight", [name]: batch });
        [batch, size] = [[], 0];
      }
    }
    if (batch.length) send({ kind: "sight", [name]: batch });
  }
  if (isMainThread) send({ kind: "sight", done }); // it speaks for the process
}

/** A report that is no longer wanted would be taken for the next diagnosis's. */
function finish(interrupted, isWanted = true) {
  const { watcher, workers } = current;
  current.watcher = undefined;
  process.off("exit", atExit);
  clearInterval(current.timer);
  if (!watcher) return;
  attempt(() => {
    const sight = watcher.finish(interrupted, isWanted);
    if (!isWanted) return;
    tell({ ...sight, modules: places.ownModules().map((file) => ({ file })) });
    tell({ unseen: workers.collect() ? [] : [SILENT] }, true);
  });
  workers.stop();
}

function attempt(work) {
  try {
    work();
  } catch (error) {
    tell({ unseen: [`The Node probe failed: ${error}`] }, true);
  }
}

const atExit = () => finish(false);

/** Code that never gives way runs on after a first interrupt. With no answer, it is interrupted again. */
function isReady(interrupted) {
  const { watcher, workers, prepared } = current;
  workers.acknowledge();
  if (!interrupted || !watcher.prepare) return true;
  if (prepared) return isMainThread || performance.now() > prepared + RUN_ON_MS;
  watcher.prepare();
  current.prepared = performance.now();
  return false;
}

/** `interrupted` says that this runs on top of the app's own code, which never gives way. */
function attend(path, interrupted) {
  const [, number, symptom, phase, root] = /^(\d+) (\w+) (\w+) (.*)$/s.exec(readFileSync(path, "utf8"));
  const isOver = phase === "look" || current?.workers?.isAsked;
  if (current?.number === number && isOver && current.watcher && !isReady(interrupted)) return;
  tell({});
  if (current?.number !== number) {
    if (current) finish(false, false);
    places.setRoot(root);
    current = { number }; // first, since a worker thread can be interrupted in here too
    attempt(() => {
      current.workers = new Workers(path, symptom);
      current.watcher = require(`./${symptom}.cjs`).watch(interrupted);
    });
    process.on("exit", atExit);
    // A diagnosis that is cancelled only takes its order away.
    current.timer = setInterval(() => existsSync(path) || finish(false, false), 1_000).unref();
  }
  if (isOver) finish(interrupted);
}

module.exports = { attend };
