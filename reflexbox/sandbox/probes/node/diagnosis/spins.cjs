// A callback that schedules itself for ever. The event loop turns, so no stack shows it, and nothing waits.

const { createHook } = require("node:async_hooks");
const { frameAt, isOwn, keyOf, stackBelow } = require("./places.cjs");

/** A stack is read only for one in so many. It is a prime, so that lines which take turns are all met. */
const SAMPLED = 101;
const LEAST_SAMPLES = 5;
const RECENT_SECONDS = 0.25;

class Spins {
  #count = 0;
  #lines = new Map();
  #init = (_, type) => {
    if (type !== "Immediate" || ++this.#count % SAMPLED) return;
    const stack = stackBelow(this.#init);
    const own = stack.find(({ url }) => isOwn(url));
    const samples = own && (this.#lines.get(keyOf(own))?.samples ?? 0) + 1;
    if (own) this.#lines.set(keyOf(own), { stack, samples, at: process.uptime() });
  };
  #hook = createHook({ init: this.#init }).enable();

  /** Those that go on still, as waiters. */
  stop() {
    this.#hook.disable();
    return [...this.#lines.values()]
      .filter(({ samples, at }) => samples >= LEAST_SAMPLES && process.uptime() - at < RECENT_SECONDS)
      .map(({ stack, samples }) => ({
        kind: "a callback",
        busy: 1,
        state: `and was scheduled about ${Number((samples * SAMPLED).toPrecision(2))} times`,
        frames: stack.map(frameAt),
      }));
  }
}

module.exports = { Spins };
