// V8's inspector from its own thread, where it answers before `post` returns.

const { Session } = require("node:inspector");

class Inspector {
  session = new Session();
  #receiver;
  #received;

  constructor() {
    this.session.connect();
  }

  call = (method, params) => {
    let answer;
    this.session.post(method, params, (_, result) => {
      answer = result;
    });
    return answer;
  };

  /** The inspector's handle for an object. */
  handleOf(object) {
    const key = Symbol.for("reflexbox.lent");
    globalThis[key] = object;
    const { result } = this.call("Runtime.evaluate", { expression: 'this[Symbol.for("reflexbox.lent")]' });
    delete globalThis[key];
    return result.objectId;
  }

  /** The values behind the inspector's handles. */
  resolve(remotes) {
    this.#receiver ??= this.handleOf((values) => {
      this.#received = values;
    });
    this.#received = [];
    this.call("Runtime.callFunctionOn", {
      objectId: this.#receiver,
      functionDeclaration: "function (...values) { this(values); }",
      arguments: remotes.map(({ objectId, value, unserializableValue }) => ({
        objectId,
        value,
        unserializableValue,
      })),
      silent: true,
    });
    return this.#received.splice(0);
  }
}

module.exports = { Inspector };
