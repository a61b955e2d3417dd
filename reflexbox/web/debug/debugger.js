import { report } from "../parts/widgets.js";

const IDLE = { stop: null, waiting: 0, breakpoints: [], trouble: null };

/**
 * The session's one debugger. It changes only by `debug` events, so a move looks the same whoever made it.
 * It tells of `change`, and of `frame` when another frame is to be shown.
 */
export class Debugger extends EventTarget {
  state = IDLE;
  /** The frame whose line and variables are shown. */
  frame = null;
  /** Whether a move was asked for here, and its outcome is not yet known. */
  moving = false;
  #events = 0;

  constructor(session) {
    super();
    this.session = session;
    session.on("debug", (state) => {
      this.#events += 1;
      if (this.granted) this.#take(state);
    });
    session.watchValue(
      (info) => [this.granted, session.awake, info.app.starts, session.alive],
      () => this.#read().catch(report),
    );
  }

  get granted() {
    return this.session.info.grants.includes("debug");
  }

  on(kind, listener) {
    this.addEventListener(kind, listener);
  }

  focus(frame) {
    this.frame = frame;
    this.dispatchEvent(new Event("frame"));
  }

  async move(tool) {
    this.moving = true;
    await this.session.call(tool, { wait: 0 });
  }

  breakpointAt(file, line) {
    return this.state.breakpoints.find((each) => each.file === file && each.line === line);
  }

  remove({ id }) {
    return this.session.call("debug_remove_breakpoint", { breakpointId: id });
  }

  toggle(file, line) {
    const present = this.breakpointAt(file, line);
    return present ? this.remove(present) : this.session.call("debug_set_breakpoint", { file, line });
  }

  /** Makes one of the debugger's variables a node of a tree. Unfolding runs the app's getters, so it needs control. */
  node = ({ reference, ...variable }) => ({
    ...variable,
    children: this.session.may("control") && reference && this.reader({ reference }),
  });

  reader(args) {
    return async (start) => {
      const page = await this.session.call("debug_get_scope_variables", { ...args, start });
      return { ...page, variables: page.variables.map(this.node) };
    };
  }

  async #read() {
    const events = this.#events;
    if (!this.granted || !this.session.awake) return this.#take({ ...this.state, stop: null });
    const state = await this.session.call("debug_get_state");
    if (events === this.#events) this.#take(state);
  }

  #take(state) {
    const { stop } = state;
    const moved = stop?.number !== this.state.stop?.number;
    this.state = state;
    this.moving &&= !moved;
    if (moved) this.focus(stop?.frames.find(({ id }) => id === stop.frame) ?? null);
    this.dispatchEvent(new Event("change"));
  }
}
