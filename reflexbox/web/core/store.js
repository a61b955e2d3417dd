import { get } from "./api.js";
import { keepConnected, readEvents } from "./streams.js";

export const hasEnded = (run) => ["done", "capped", "cancelled", "failed"].includes(run.state);

/** What the page knows: one overview, and then every event after it, once and in order. */
export class Store extends EventTarget {
  /** Who is signed in. */
  me = null;
  sessions = new Map();
  /** Each run that had not ended at the overview, as `{run, items, text, thinking}`. Others never change. */
  exchanges = new Map();
  /** The latest event of each crash, proof and triggered run. */
  feed = new Map();
  /** How many different crashes there were, by session. */
  crashes = {};
  online = true;
  #spent = {};

  async open(signal) {
    const [overview, me] = await Promise.all(["/overview", "/me"].map((path) => get(path, {}, signal)));
    this.me = me;
    this.dispatchEvent(new CustomEvent("me"));
    this.#spent = overview.spent_usd;
    this.crashes = overview.crashes;
    for (const event of overview.feed) this.#noteInFeed(event);
    for (const session of overview.sessions) this.sessions.set(session.id, session);
    for (const run of overview.runs) this.#noteRun(run);
    // Runs under way are replayed from their start, which brings back a reply that is half streamed.
    let after = Math.min(overview.event, ...overview.runs.map((run) => run.first_event));
    const onData = (event) => {
      after = event.id;
      if (event.id > overview.event || event.kind.startsWith("run.")) this.#apply(event);
    };
    const connect = async (signal) => {
      await readEvents("/events", { params: { after }, signal, onData, onOpen: () => this.#setOnline(true) });
      throw new Error("The server hung up.");
    };
    keepConnected(connect, signal, () => this.#setOnline(false), { unseen: true });
  }

  /** Calls `listener(data, sessionId)` for each event of a kind, until `signal` aborts. */
  on(kind, listener, signal) {
    this.addEventListener(kind, ({ detail }) => listener(detail?.data, detail?.session_id), { signal });
  }

  exchangesOf(sessionId) {
    return [...this.exchanges.values()].filter(({ run }) => run.session_id === sessionId);
  }

  spend(sessionId) {
    return this.exchangesOf(sessionId).reduce(
      (sum, { run }) => sum + run.cost_usd,
      this.#spent[sessionId] ?? 0,
    );
  }

  #setOnline(online) {
    this.online = online;
    this.dispatchEvent(new CustomEvent("connection"));
  }

  #noteRun(run) {
    if (this.exchanges.has(run.id)) this.exchanges.get(run.id).run = run;
    else this.exchanges.set(run.id, { run, items: [], text: "", thinking: "" });
  }

  #noteInFeed(event) {
    const { kind, data, session_id: session } = event;
    if (kind === "crash") this.crashes[session] = Math.max(this.crashes[session] ?? 0, data.id);
    if (kind === "crash" || kind === "proof" || (kind === "run" && data.kind === "triggered")) {
      this.feed.set(`${session} ${kind} ${data.id}`, event);
    }
  }

  #apply(event) {
    const { kind, data } = event;
    const exchange = this.exchanges.get(data.run_id);
    if (kind === "session") this.sessions.set(data.id, data);
    else if (kind === "run") this.#noteRun(data);
    else if (kind === "removed" || kind === "unshared") {
      this.sessions.delete(event.session_id);
      for (const { run } of this.exchangesOf(event.session_id)) this.exchanges.delete(run.id);
    } else if (exchange && kind === "run.delta" && data.kind !== "discard") exchange[data.kind] += data.text;
    else if (exchange && (kind === "run.delta" || kind === "run.item")) {
      if (kind === "run.item") exchange.items.push(data);
      exchange.text = exchange.thinking = "";
    }
    this.#noteInFeed(event);
    this.dispatchEvent(new CustomEvent(kind, { detail: event }));
  }
}
