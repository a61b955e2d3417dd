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
  handleOf(object, objectGroup = undefined) {
    const key = Symbol.for("reflexbox.lent");
    globalThis[key] = object;
    const { result } = this.call("Runtime.evaluate", {
      expression: 'this[Symbol.for("reflexbox.lent")]',
      objectGroup,
    });
    delete globalThis[key];
    return result.objectId;
  }

  /** The handle for an object of the last heap snapshot, unless it is gone. */
  inHeap(id) {
    return this.call("HeapProfiler.getObjectByHeapObjectId", { objectId: `${id}` })?.result.objectId;
  }

  #properties(objectId) {
    return this.call("Runtime.getProperties", { objectId, ownProperties: true }) ?? {};
  }

  /** An instance's `#fields`, as `[name, value]`. */
  privateFields(object) {
    const { privateProperties = [] } = this.#properties(this.handleOf(object, "private"));
    const fields = privateProperties.filter(({ value }) => value);
    const values = this.resolve(fields.map(({ value }) => value));
    this.call("Runtime.releaseObjectGroup", { objectGroup: "private" });
    return fields.map(({ name }, index) => [name, values[index]]);
  }

  /** What V8 alone knows of an object, such as a function's `Scopes`. */
  inside(objectId) {
    const { internalProperties = [] } = this.#properties(objectId);
    return Object.fromEntries(internalProperties.map(({ name, value }) => [name.slice(2, -2), value]));
  }

  /** The `name` and `value` of each variable, in those of the `Scopes` whose kind matches. */
  variablesIn(scopes, kinds) {
    const { result = [] } = this.#properties(scopes?.objectId);
    const chosen = result.filter(({ value }) => kinds.test(value?.description));
    return chosen.flatMap(({ value }) => this.#properties(value.objectId).result);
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

/** Each promise's, with its value or reason. */
function statesOf(promises) {
  if (!promises.length) return [];
  const inspector = new Inspector();
  const found = promises.map((promise) => {
    const { PromiseState = {}, PromiseResult = {} } = inspector.inside(inspector.handleOf(promise));
    return inspector.resolve([PromiseState, PromiseResult]);
  });
  inspector.session.disconnect();
  return found;
}

module.exports = { Inspector, statesOf };
