// Carries out a diagnosis's order. `sandbox/diagnosis` describes the order, and what is sent back.

const { existsSync, readFileSync } = require("node:fs");
const { clearInterval, setInterval } = require("node:timers"); // tests install fake clocks
const { isMainThread } = require("node:worker_threads");
const { send } = require("../channel.cjs");
const places = require("./places.cjs");
const { Workers } = require("./workers.cjs");

/** A message ends with the item that passes this. One test of a large project runs thousands of lines. */
const BATCH_BYTES = 2 ** 17;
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

function finish(interrupted) {
  const { watcher, workers } = current;
  current.watcher = undefined;
  process.off("exit", atExit);
  clearInterval(current.timer);
  if (!watcher) return;
  attempt(() => {
    places.findScripts();
    const isWhole = workers.report(() => tell(watcher.finish(interrupted)));
    tell({ unseen: isWhole ? [] : [SILENT] }, true);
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

/** `interrupted` says that this runs on top of the app's own code, which never gives way. */
function attend(path, interrupted) {
  const [, number, symptom, phase, root] = /^(\d+) (\w+) (\w+) (.*)$/s.exec(readFileSync(path, "utf8"));
  const isOver = phase === "look" || current?.workers?.isAsked;
  const prepare = current?.number === number && isOver && interrupted && current.watcher?.prepare;
  if (prepare) {
    current.watcher.prepare = undefined;
    return prepare(); // with no answer, so that it is interrupted once more
  }
  tell({});
  if (current?.number !== number) {
    if (current) finish(false);
    places.setRoot(root);
    current = { number }; // first, since a worker thread can be interrupted in here too
    attempt(() => {
      const watcher = require(`./${symptom}.cjs`).watch(interrupted);
      Object.assign(current, { watcher, workers: new Workers(path) });
    });
    process.on("exit", atExit);
    // A diagnosis that is cancelled only takes its order away.
    current.timer = setInterval(() => existsSync(path) || finish(false), 1_000).unref();
  }
  if (isOver) finish(interrupted);
}

module.exports = { attend };
