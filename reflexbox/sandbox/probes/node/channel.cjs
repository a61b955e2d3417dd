// The probes' end of the supervisor's socket.

const { writeSync } = require("node:fs"); // as it is before a test stubs it

const ADDRESS = process.env.REFLEXBOX_COMMAND ?? process.env.REFLEXBOX_PROBE;
const TREE = process.env.REFLEXBOX_TREE;
const PATIENCE_MS = 1_000;

const block = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

/** Sends without the event loop, which a dying process never returns to. A Unix socket connects at once. */
function send(message) {
  const socket = require("node:net")
    .connect(ADDRESS)
    .on("error", () => {});
  let unsent = Buffer.from(`${JSON.stringify({ ...message, tree: TREE, pid: process.pid })}\n`);
  try {
    for (let waited = 0; unsent.length && waited < PATIENCE_MS; ) {
      try {
        unsent = unsent.subarray(writeSync(socket._handle.fd, unsent));
      } catch (error) {
        if (error.code !== "EAGAIN") throw error;
        block(1);
        waited++;
      }
    }
  } finally {
    socket.destroy();
  }
}

module.exports = { block, send };
