// Carries out a diagnosis's order. `sandbox/diagnosis` describes the order, and what is sent back.

const { existsSync, readFileSync } = require("node:fs");
const { send } = require("../channel.cjs");
const places = require("./places.cjs");

/** A message ends with the item that passes this. One test of a large project runs thousands of lines. */
const BATCH_BYTES = 2 ** 17;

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
  send({ kind: "sight", done });
}

function finish(interrupted) {
  const { watcher } = current;
  current.watcher = undefined;
  process.off("exit", atExit);
  clearInterval(current.timer);
  if (watcher) attempt(() => tell(watcher.finish(interrupted), true));
}

function attempt(work) {
  try {
    return work();
  } catch (error) {
    tell({ unseen: [`The Node probe failed: ${error}`] }, true);
  }
}

const atExit = () => finish(false);

/** `interrupted` says that this runs on top of the app's own code, which never gives way. */
function attend(path, interrupted) {
  const [, number, symptom, phase, root] = /^(\d+) (\w+) (\w+) (.*)$/s.exec(readFileSync(path, "utf8"));
  const prepare = current?.number === number && phase === "look" && interrupted && current.watcher?.prepare;
  if (prepare) {
    current.watcher.prepare = undefined;
    return prepare(); // with no answer, so that it is interrupted once more
  }
  tell({});
  if (current?.number !== number) {
    if (current) finish(false);
    places.setRoot(root);
    current = { number, watcher: attempt(() => require(`./${symptom}.cjs`).watch(interrupted)) };
    process.on("exit", atExit);
    // A diagnosis that is cancelled only takes its order away.
    current.timer = setInterval(() => existsSync(path) || finish(false), 1_000).unref();
  }
  if (phase === "look") finish(interrupted);
}

module.exports = { attend };
