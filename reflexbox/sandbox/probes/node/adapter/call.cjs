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

  /** Whether it runs again after an `await`. */
  async isResumed() {
    return (await this.state()) === "running" && Boolean((await this.#read("awaited")).objectId);
  }

  /** How it ended, and with what. V8 says nothing when an `await` throws, or when a `finally` passes an outcome on. */
  async outcome(isAsync) {
    const [own, result] = isAsync ? await this.#stateOf("settled") : [];
    if (own === "fulfilled") return ["return", result];
    const [state, reason] = own === "rejected" ? [own, result] : await this.#stateOf("awaited");
    return state === "rejected" ? ["raised", reason] : undefined;
  }

  async #stateOf(promise) {
    const { objectId } = await this.#read(promise);
    if (!objectId) return [];
    const request = { objectId, ownProperties: true };
    const { internalProperties } = await this.#inspector.call("Runtime.getProperties", request);
    const [state, result] = internalProperties.slice(-2).map(({ value }) => value);
    return [state.value, result];
  }

  async #read(member) {
    const expression = `process[Symbol.for("reflexbox.call")].${member}`;
    const request = { expression, silent: true, objectGroup: Stop.GROUP };
    return (await this.#inspector.call("Runtime.evaluate", request)).result;
  }
}

module.exports = { Call };
