// The process's one connection to its session. Nothing here waits, throws into the app or keeps it alive,
// except a question that the app is itself waiting for. `reflexbox/sandbox/inside` has the messages.

const fs = require("node:fs");
const { performance } = require("node:perf_hooks");
const { setInterval, setTimeout } = require("node:timers");
const { plain, textOf } = require("./plain.cjs");

const FLUSH_MS = 200;
const RETRY_MS = 2_000;
const BURST = 500;
const RECORDS_PER_FLUSH = 4;
const MAX_UNSENT = 4 * 2 ** 20;
const PIECE = 50_000;

const now = performance.now.bind(performance); // tests install fake clocks

class ReflexboxError extends Error {
  name = "ReflexboxError";
}

/** A sandbox's socket. Like `attach`, it gives a line to write to, and tells `listener` what happens on it. */
function local(listener) {
  const socket = require("node:net").connect(process.env.REFLEXBOX_PROBE);
  socket.on("data", listener.receive).on("error", () => {});
  socket.on("close", () => listener.lost("The sandbox's supervisor is gone."));
  listener.ready({});
  return {
    socket,
    write(text, last) {
      // A Unix socket connects at once, but a process that is ending never hears of it.
      if (last && socket.connecting) fs.writeSync(socket._handle.fd, text);
      else socket.write(text);
    },
  };
}

class Link {
  state = new Map();
  /** What the supervisor may ask for, by name. */
  methods = { flush() {} };
  #facts = { kind: "hello", pid: process.pid, language: "node" };
  #changed = new Set();
  #outbox = [];
  #queued = 0;
  #admitted = new Map();
  #totals = {};
  #totalsSent = "{}";
  #unprinted = 0;
  #questions = new Map();
  #asked = 0;
  #dial;
  #line;
  #fault;
  #introduced = false;
  #announce;
  #ready = new Promise((resolve) => {
    this.#announce = resolve;
  });

  start(options) {
    if (this.#dial) return;
    const inside = Boolean(process.env.REFLEXBOX_PROBE);
    require("./console.cjs").capture(this, !inside);
    this.#dial = inside ? local : require("./attach.cjs").dialer(options);
    this.#connect();
    setInterval(() => this.#tick(), FLUSH_MS).unref();
    process.on("exit", () => this.flush(true));
  }

  introduce(facts) {
    for (const [name, fact] of Object.entries(facts)) this.#facts[name] = fact ?? this.#facts[name];
    this.#introduced = false;
  }

  whenReady(callback) {
    this.#ready.then(callback);
  }

  setState(key, value) {
    if (value === undefined) this.state.delete(key);
    else this.state.set(key, value);
    if (this.#line) this.#changed.add(key);
  }

  /** Whether there is room for a record, so that a flood costs only this count. Each level has its own room. */
  admits(category, level) {
    const levels = this.#admitted.get(category) ?? this.#admitted.set(category, new Map()).get(category);
    const count = levels.get(level) ?? 0;
    if (count < BURST && this.#queued < MAX_UNSENT) return Boolean(levels.set(level, count + 1));
    this.tally("skipped", 0, false);
    return false;
  }

  record(category, level, message, data) {
    const time = Date.now() / 1000;
    this.#queue({ kind: "record", category, level, message: message.slice(0, 4000), data, time });
  }

  tally(name, ms, failed) {
    this.#totals[name] ??= { count: 0, failed: 0, total_ms: 0, max_ms: 0 };
    const total = this.#totals[name];
    total.count++;
    total.total_ms += ms;
    if (failed) total.failed++;
    if (ms > total.max_ms) total.max_ms = ms;
  }

  print(stream, text) {
    if (this.#queued >= MAX_UNSENT) this.#unprinted += text.length;
    else
      for (let at = 0; at < text.length; at += PIECE)
        this.#queue({ kind: "output", stream, text: text.slice(at, at + PIECE) });
  }

  ask(question) {
    return new Promise((resolve, reject) => {
      if (!this.#line) throw new ReflexboxError(this.#fault);
      const id = ++this.#asked;
      this.#questions.set(id, { resolve, reject });
      this.flush(false, { ...question, id });
    });
  }

  /** Send what has gathered, then `message`. Only that is sent while the far end is not reading. */
  flush(last = false, message = undefined) {
    if (!this.#line) return;
    const { socket } = this.#line;
    if ((!socket || socket.connecting) && !last && !message) return;
    try {
      const text =
        (socket?.writableLength > MAX_UNSENT ? "" : this.#gathered()) + (message ? encode(message) : "");
      if (text) this.#line.write(text, last);
      if (this.#questions.size) socket?.ref();
      else socket?.unref();
    } catch {
      // The socket's own close tells of it.
    }
  }

  #tick() {
    for (const levels of this.#admitted.values())
      for (const [level, count] of levels) levels.set(level, Math.max(0, count - RECORDS_PER_FLUSH));
    this.flush();
  }

  #queue(message) {
    const line = encode(message);
    this.#outbox.push(line);
    this.#queued += line.length;
  }

  #gathered() {
    if (!this.#introduced) this.#outbox.unshift(encode(this.#facts));
    for (const key of this.#changed)
      this.#queue({ kind: "state", key: key.slice(0, 200), value: plain(this.state.get(key)) });
    const totals = JSON.stringify(this.#totals);
    if (totals !== this.#totalsSent) this.#queue({ kind: "totals", totals: this.#totals });
    if (this.#unprinted)
      this.#queue({
        kind: "output",
        stream: "stderr",
        text: `\n[${this.#unprinted} characters were not sent]\n`,
      });
    this.#changed.clear();
    [this.#introduced, this.#totalsSent, this.#queued, this.#unprinted] = [true, totals, 0, 0];
    return this.#outbox.splice(0).join("");
  }

  #connect() {
    const decoder = new TextDecoder();
    let rest = "";
    [this.#introduced, this.#totalsSent, this.#changed] = [false, "{}", new Set(this.state.keys())];
    this.#line = this.#dial({
      ready: (ready) => {
        this.#announce(ready);
        this.flush();
      },
      receive: (bytes) => {
        const lines = (rest + decoder.decode(bytes, { stream: true })).split("\n");
        rest = lines.pop();
        for (const line of lines) this.#receive(JSON.parse(line));
      },
      lost: (fault, final) => {
        [this.#line, this.#fault] = [undefined, fault];
        for (const { reject } of this.#questions.values()) reject(new ReflexboxError(fault));
        this.#questions.clear();
        if (!final) setTimeout(() => this.#connect(), RETRY_MS).unref();
      },
    });
    this.#line.socket?.unref();
  }

  async #receive({ kind, id, method, params, value, error }) {
    if (kind === "answer") {
      const question = this.#questions.get(id);
      this.#questions.delete(id);
      this.flush();
      return error === undefined ? question?.resolve(value) : question?.reject(new ReflexboxError(error));
    }
    try {
      this.flush(false, { kind: "answer", id, value: await this.methods[method](params) });
    } catch (failure) {
      this.flush(false, { kind: "answer", id, error: textOf(failure).slice(0, PIECE) });
    }
  }
}

const encode = (message) => `${JSON.stringify(message)}\n`;

// A project's own copy of this package shares the link with the one that --inject loads.
const SHARED = Symbol.for("reflexbox.link");
if (!process[SHARED])
  Object.defineProperty(process, SHARED, { value: { ReflexboxError, link: new Link(), now } });

module.exports = process[SHARED];
