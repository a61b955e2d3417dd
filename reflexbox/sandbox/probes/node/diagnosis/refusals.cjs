// Where the app answers with a 5xx of its own accord, with no error thrown.

const { subscribe, unsubscribe } = require("node:diagnostics_channel");
const { thrownError } = require("../report.cjs");
const throws = require("../throws.cjs");

const START = "http.server.request.start";
const MOST = 3;

class Refusals {
  #found = [];

  /** A test has its own word on what is a failure. */
  #began = ({ response }) => {
    if (process.env.REFLEXBOX_COMMAND) return;
    const [writeHead, found] = [response.writeHead, this.#found];
    response.writeHead = function (status, ...rest) {
      if (status >= 500 && found.length < MOST) found.push(...here(status));
      return writeHead.call(this, status, ...rest);
    };
  };

  constructor() {
    subscribe(START, this.#began);
  }

  stop() {
    unsubscribe(START, this.#began);
    return this.#found;
  }
}

function here(status) {
  const frames = throws.framesHere();
  const error = frames && { ...thrownError(status, frames), type: "status", message: `${status}` };
  return error ? [{ language: "node", origin: "status", error }] : [];
}

module.exports = { Refusals };
