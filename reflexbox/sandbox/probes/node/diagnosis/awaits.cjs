// Follows each promise that the project makes or awaits. That takes a stack for each, so only so many are followed.

const { promiseHooks } = require("node:v8");
const { isOwn, keyOf, stackBelow } = require("./places.cjs");

class Awaits {
  /** By the promise that stands for each. */
  #pending = new Map();
  #left;
  #stop;
  /** How often each of the project's lines has waited for something. */
  counts = new Map();

  constructor(most) {
    this.#left = most;
    const init = (promise, parent) => {
      if (this.#left-- === 0) return this.stop();
      const stack = stackBelow(init).filter(({ url }) => url !== "node:internal/promise_hooks");
      const own = stack.filter(({ url }) => isOwn(url));
      if (own.length) this.#pending.set(promise, { stack, own, parent });
    };
    const before = (promise) => {
      const { stack, own } = this.#pending.get(promise) ?? {};
      if (own && own[0] === stack[0]) {
        const key = own.map(keyOf).join();
        this.counts.set(key, { stack, count: (this.counts.get(key)?.count ?? 0) + 1 });
      }
      this.#pending.delete(promise);
    };
    this.#stop = promiseHooks.createHook({
      init,
      before,
      settled: (promise) => this.#pending.delete(promise),
    });
  }

  stop() {
    this.#stop?.();
    this.#stop = undefined;
  }

  get whole() {
    return this.#left >= 0;
  }

  /** Each with its `stack`, and that of the promise if it was `made` by hand. Not those that only wait for one of these. */
  innermost() {
    const all = this.whole ? [...this.#pending.values()].filter(({ parent }) => parent) : [];
    const callers = new Set(
      all.flatMap(({ own }) =>
        own
          .slice(1)
          .map(keyOf)
          .filter((key) => key !== keyOf(own[0])),
      ),
    );
    return all
      .filter(({ own }) => !callers.has(keyOf(own[0])))
      .map(({ stack, own, parent }) => {
        const awaited = this.#pending.get(parent);
        return {
          stack,
          own,
          made: awaited?.stack[0].functionName === "Promise" ? awaited.own[0] : undefined,
        };
      });
  }
}

module.exports = { Awaits };
