// What happened before a hang: the project's lines by the callback in which they last ran, and what was thrown.

const { createHook } = require("node:async_hooks");
const { performance } = require("node:perf_hooks");
const { byFile, Coverage } = require("./coverage.cjs");
const { Raised } = require("./raised.cjs");

const MOST_LINES = 2_000;
/** Looking may take so long at first, and then this much of the time. Callbacks in between count as one. */
const [FREE_MS, SHARE] = [300, 0.1];

class History {
  #coverage = new Coverage();
  #raised = new Raised();
  #steps = new Map();
  #due = performance.now() - FREE_MS / SHARE;
  #hook = createHook({ before: () => this.#glance() }).enable();
  #began = performance.now();
  #isMarked = false;

  #glance() {
    try {
      if (performance.now() > this.#due) this.#note();
    } catch {
      this.#hook.disable(); // an error that leaves a hook would end the app
    }
  }

  /** What ran since the callback before this one began. */
  #note() {
    const now = performance.now();
    for (const { file, line } of this.#coverage.take()) {
      const key = `${file}:${line}`;
      this.#steps.delete(key);
      this.#steps.set(key, { file, line, when: this.#began });
    }
    this.#began = performance.now();
    this.#due += (this.#began - now) / SHARE;
  }

  /** Whatever runs between this and the end is running still. */
  mark() {
    this.#note();
    this.#isMarked = true;
  }

  finish() {
    this.#hook.disable();
    if (this.#isMarked) this.#began = performance.now();
    this.#note();
    this.#coverage.stop();
    this.#raised.stop();
    const steps = [...this.#steps.values()];
    const told = ({ when, ...step }) => ({ ...step, ago: Math.round(this.#began - when) });
    return {
      runs: [{ lines: byFile(steps) }],
      trail: steps.slice(-MOST_LINES).map(told),
      swallowed: this.#raised.take(),
    };
  }
}

module.exports = { History };
