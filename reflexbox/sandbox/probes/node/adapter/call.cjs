// The call that a step is in, as `../following.cjs` knows it on the app's thread.

const { Stop } = require("./stop.cjs");

class Call {
  #inspector;

  constructor(inspector) {
    this.#inspector = inspector;
  }

  follow() {
    return this.#read("follow()");
  }

  forget() {
    return this.#read("forget()");
  }

  async state() {
    return (await this.#read("state")).value;
  }

  /** The reason, if what it last awaited was rejected. That is thrown into it with no word from V8. */
  async rejection() {
    const { objectId } = await this.#read("awaited");
    if (!objectId) return undefined;
    const request = { objectId, ownProperties: true };
    const { internalProperties } = await this.#inspector.call("Runtime.getProperties", request);
    const [state, result] = internalProperties.slice(-2).map(({ value }) => value);
    return state.value === "rejected" ? result : undefined;
  }

  async #read(member) {
    const expression = `process[Symbol.for("reflexbox.call")].${member}`;
    const request = { expression, silent: true, objectGroup: Stop.GROUP };
    return (await this.#inspector.call("Runtime.evaluate", request)).result;
  }
}

module.exports = { Call };
