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
    const chained = this.whole ? [...this.#pending.values()].filter(({ parent }) => parent) : [];
    // A library leaves a `then` behind on what it no longer needs, as `fetch` does. The project would wait too.
    const isLeftOver = ({ stack, own }) => stack[0].functionName === "then" && stack[1] !== own[0];
    const functionOf = ({ url, functionName }) => `${url} ${functionName}`;
    const waiting = new Set(chained.filter((each) => !isLeftOver(each)).map(({ own }) => functionOf(own[0])));
    const all = chained.filter(
      (each) => !isLeftOver(each) || each.own.some((at) => waiting.has(functionOf(at))),
    );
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
