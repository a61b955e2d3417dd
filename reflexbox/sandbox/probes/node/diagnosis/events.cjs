// Listeners that came too late: their event had been emitted before, and has not been since.

const { EventEmitter } = require("node:events");
const { className, isObject } = require("../preview.cjs");
const { frameAt, isOwn, stackBelow } = require("./places.cjs");

const MOST = 200;

class Events {
  /** By emitter, and then by each event that it has emitted: the listener that has come since, if any. */
  #emitted = new WeakMap();
  #late = new Set();
  #plain = { ...EventEmitter.prototype };

  constructor() {
    const [emitted, late, plain] = [this.#emitted, this.#late, this.#plain];
    function emit(event, ...rest) {
      if (isObject(this)) {
        if (!emitted.has(this)) emitted.set(this, new Map());
        late.delete(emitted.get(this).get(event));
        emitted.get(this).set(event, undefined);
      }
      return plain.emit.call(this, event, ...rest);
    }
    function on(event, listener) {
      const events = emitted.get(this);
      const isLate =
        typeof event === "string" && events?.has(event) && !events.get(event) && late.size < MOST;
      const place = isLate && stackBelow(on).find(({ url }) => isOwn(url));
      if (place) {
        events.set(event, { place, event, of: className(this) });
        late.add(events.get(event));
      }
      return plain.on.call(this, event, listener);
    }
    Object.assign(EventEmitter.prototype, { emit, on, addListener: on });
  }

  /** Gives them, as a sight's `missed`. */
  stop() {
    const { emit, on, addListener } = this.#plain;
    Object.assign(EventEmitter.prototype, { emit, on, addListener });
    return [...this.#late].map(({ place, ...rest }) => ({ ...frameAt(place), ...rest }));
  }
}

module.exports = { Events };
