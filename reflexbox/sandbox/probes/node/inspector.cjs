// V8's inspector from its own thread, where it answers before `post` returns.

const { Session } = require("node:inspector");
const vm = require("node:vm");

const DOOR = "__reflexbox";

class Inspector {
  session = new Session();
  #receiver;
  #received;
  #receive = (values) => {
    this.#received = [...values];
  };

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

  /** A handle is good only in its own context, so each context that is made from now on gets a way out for values. */
  reachNewContexts() {
    const { createContext } = vm;
    vm.createContext = (...given) =>
      Object.defineProperty(createContext(...given), DOOR, { value: this.#receive, configurable: true });
  }

  /** The values behind the inspector's handles. */
  resolve(remotes) {
    this.#receiver ??= this.handleOf(this.#receive);
    this.#received = [];
    const given = remotes.map(({ objectId, value, unserializableValue }) => ({
      objectId,
      value,
      unserializableValue,
    }));
    const pass = (objectId, receive) => {
      const functionDeclaration = `function (...values) { ${receive}(values); }`;
      return this.call("Runtime.callFunctionOn", {
        objectId,
        functionDeclaration,
        arguments: given,
        silent: true,
      });
    };
    if (!pass(this.#receiver, "this"))
      pass(given.find(({ objectId }) => objectId)?.objectId, `globalThis.${DOOR}?.`);
    return this.#received.splice(0);
  }
}

module.exports = { Inspector };
