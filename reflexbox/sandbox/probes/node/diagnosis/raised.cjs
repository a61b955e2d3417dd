// The errors that are thrown in the project's code, counted by their line.

const { thrownError } = require("../report.cjs");
const throws = require("../throws.cjs");

const MOST_KINDS = 50;

class Raised {
  #kinds = new Map();

  stop = throws.hearAll((error, frames) => {
    const key = `${frames[0]?.url}:${frames[0]?.lineNumber}`;
    if (!this.#kinds.has(key) && this.#kinds.size < MOST_KINDS)
      this.#kinds.set(key, { error: thrownError(error, frames), count: 0 });
    if (this.#kinds.has(key)) this.#kinds.get(key).count++;
  });

  /** Those since it was last asked. */
  take() {
    const found = [...this.#kinds.values()];
    this.#kinds.clear();
    return found;
  }
}

module.exports = { Raised };
