// The requests that a server has not answered, and the handlers of Express's that each has reached.

const { subscribe, unsubscribe } = require("node:diagnostics_channel");

const START = "http.server.request.start";

class Requests {
  /** Those that began during the watch, which are remembered even if their client gives up. */
  #responses = new Set();
  #reached = new WeakMap();
  #restore;

  #began = ({ response, server }) => {
    this.#responses.add(response);
    response.once("finish", () => this.#responses.delete(response));
    this.#restore ??= this.#follow(server.listeners("request")[0]);
  };

  constructor() {
    subscribe(START, this.#began);
  }

  /** Express calls each handler through a method of its layers, by one name in version 4 and another in 5. */
  #follow(app) {
    const layer = (app?.lazyrouter ? app._router : app?.router)?.stack?.[0];
    const kind = layer && Object.getPrototypeOf(layer);
    const name = ["handle_request", "handleRequest"].find((each) => kind?.[each]);
    if (!name) return undefined;
    const [method, reached] = [kind[name], this.#reached];
    kind[name] = function (request, ...rest) {
      reached.set(request, [this.handle, ...(reached.get(request) ?? [])]);
      return method.call(this, request, ...rest);
    };
    return () => {
      kind[name] = method;
    };
  }

  stop() {
    unsubscribe(START, this.#began);
    this.#restore?.();
  }

  /** Each with its `handlers`, the latest first. Of an older request, Express has noted only the route.
   * With no framework, the server's listener is the handler. */
  unanswered() {
    const open = process._getActiveHandles().map((socket) => socket._httpMessage);
    return [...new Set([...this.#responses, ...open])]
      .filter((response) => response?.req?.url && !response.writableEnded)
      .map(({ req }) => ({
        method: req.method,
        request: req.originalUrl ?? req.url,
        handlers:
          this.#reached.get(req) ??
          req.route?.stack?.map(({ handle }) => handle).reverse() ??
          req.socket?.server?.listeners("request") ??
          [],
      }));
  }
}

module.exports = { Requests };
