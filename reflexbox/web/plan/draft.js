import { post, request } from "../core/api.js";

/**
 * A session that holds the chosen project while its plan is looked at. Nothing is installed in it or run. Unless it is
 * kept, it is removed: it holds nothing of value.
 */
export class Draft {
  #life = new AbortController();
  #kept = false;

  constructor(project, runtime, say) {
    Object.assign(this, { project, runtime });
    this.filled = this.#fill(say);
    this.filled.catch(() => this.drop());
    addEventListener("pagehide", () => this.drop(), { signal: this.#life.signal });
  }

  get dropped() {
    return this.#life.signal.aborted;
  }

  async #fill(say) {
    const { project, runtime } = this;
    const { signal } = this.#life;
    const launch = { entry: project.entry || "." };
    this.made = post("/sessions", { name: project.name.slice(0, 200) || "app", runtime, launch });
    this.id = (await this.made).id;
    this.path = `/sessions/${this.id}`;
    await project.send(this.path, say, signal);
  }

  async change(json) {
    await this.filled;
    await request("PATCH", this.path, { json, signal: this.#life.signal });
  }

  async call(tool, args = {}) {
    return (await post(`${this.path}/tools/${tool}`, args, this.#life.signal)).data;
  }

  keep() {
    this.#kept = true;
  }

  drop() {
    if (this.dropped || this.#kept) return;
    this.#life.abort();
    const remove = (id) => request("DELETE", `/sessions/${id}`, { params: { keep: false }, keepalive: true });
    // A page that is closing gets no further turn.
    (this.id ? remove(this.id) : this.made.then(({ id }) => remove(id))).catch(() => {});
  }
}
