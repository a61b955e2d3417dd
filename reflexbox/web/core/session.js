import { get, post, request } from "./api.js";
import { sessionLink } from "./routes.js";

const ACCESS = ["view", "control", "manage", "own"];

/** One session, as its view and its panels use it. Listeners end when the view is left. */
export class Session {
  constructor(store, id, signal) {
    Object.assign(this, { store, id, signal, path: `/sessions/${id}`, info: store.sessions.get(id) });
    this.on("session", (info) => {
      this.info = info;
    });
  }

  /** Asking a sandbox anything wakes it, so whatever a person did not just ask for checks this first. */
  get awake() {
    return this.info.state === "ready";
  }

  /** Whether the person has that access. To hide an element from those without it, give it `data-needs`. */
  may(access) {
    return ACCESS.indexOf(this.info.access) >= ACCESS.indexOf(access);
  }

  get alive() {
    return !["idle", "exited"].includes(this.info.app.state);
  }

  get(path, params, signal = this.signal) {
    return get(this.path + path, params, signal);
  }

  post(path, json) {
    return post(this.path + path, json);
  }

  change(json) {
    return request("PATCH", this.path, { json });
  }

  /** Calls a tool, and resolves to its `data`. */
  async call(tool, args = {}) {
    return (await this.post(`/tools/${tool}`, args)).data;
  }

  link(panel, params) {
    return sessionLink(this.id, panel, params);
  }

  on(kind, listener) {
    this.store.on(kind, (data, id) => id === this.id && listener(data), this.signal);
  }

  /** Calls `listener(info)` now and on every change. */
  watch(listener) {
    this.on("session", listener);
    listener(this.info);
  }

  /** Calls `listener(value)` now and whenever `pick(info)` has a new value. */
  watchValue(pick, listener) {
    let known;
    this.watch((info) => {
      const value = pick(info);
      if (JSON.stringify([value]) === known) return;
      known = JSON.stringify([value]);
      listener(value);
    });
  }
}
