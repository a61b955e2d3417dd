// The Debug Adapter Protocol's framing, from the adapter's side.

const net = require("node:net");

class Connection {
  #socket;
  #sent = 0;

  constructor(port) {
    this.#socket = net.connect({ host: "127.0.0.1", port, noDelay: true });
    this.#socket.on("error", () => {}); // "close" follows
    this.closed = new Promise((resolve) => this.#socket.on("close", resolve));
  }

  /** Each request calls the method of `handler` that has its name. */
  answer(handler) {
    let unread = Buffer.alloc(0);
    this.#socket.on("data", (data) => {
      unread = Buffer.concat([unread, data]);
      for (let gap = unread.indexOf("\r\n\r\n"); gap >= 0; gap = unread.indexOf("\r\n\r\n")) {
        const end = gap + 4 + Number(/Content-Length: *(\d+)/i.exec(unread.subarray(0, gap))[1]);
        if (unread.length < end) return;
        this.#respond(handler, JSON.parse(unread.subarray(gap + 4, end)));
        unread = unread.subarray(end);
      }
    });
  }

  event(event, body = {}) {
    this.#send({ type: "event", event, body });
  }

  close() {
    this.#socket.end();
  }

  async #respond(handler, { seq, command, arguments: given }) {
    const response = { type: "response", request_seq: seq, command };
    try {
      if (!handler[command]) throw new Error(`The Node adapter has no ${command} request.`);
      this.#send({ ...response, success: true, body: (await handler[command](given ?? {})) ?? {} });
    } catch (error) {
      this.#send({
        ...response,
        success: false,
        message: error.message.replace(/^Inspector error -?\d+: /, ""),
      });
    }
  }

  #send(message) {
    // V8 cuts previews in the middle of a character.
    const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
    const text = JSON.stringify({ seq: ++this.#sent, ...message }, whole);
    this.#socket.write(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
  }
}

module.exports = { Connection };
