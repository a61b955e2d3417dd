const { setImmediate: nextTurn } = require("node:timers/promises");
const { Tracker } = require("./tracker");

const tracker = new Tracker();

function readPage(id) {
  return Array.from({ length: 10000 }, (_, pixel) => (pixel * id) % 256);
}

async function scan(id) {
  const pixels = readPage(id);
  tracker.begin(id, { pixels, started: Date.now() });
  try {
    await nextTurn();
    return { id, dark: pixels.filter((value) => value < 64).length };
  } finally {
    tracker.finish(id);
  }
}

module.exports = { scan, tracker };
