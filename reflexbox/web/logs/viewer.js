import { atEnd, fill, h, oncePerFrame } from "../core/dom.js";
import { ansi } from "../parts/ansi.js";
import { report } from "../parts/widgets.js";
import { linesBefore, linesOf } from "./history.js";
import { logLine } from "./line.js";

export const STEP = 100;
const MAX_ROWS = 5 * STEP;
const NEAR_PIXELS = 1000;
/** New lines may take one part in this many of the time. */
const RESTING_SHARE = 8;

const numberOf = (row) => Number(row.dataset.number);

/**
 * A window of a few hundred lines that slides over a log of any length. It holds every line of its type that
 * is numbered above `#start` and up to `#end`, and fetches more when either edge comes near.
 */
export class LogViewer {
  following = true;
  oldest = 1;
  newest = 0;
  #start = 0;
  #end = 0;
  /** How far the live stream has come. */
  #streamed = 0;
  /** The newest streamed lines, as `{start, lines}`, until they are drawn. */
  #pending = null;
  #restUntil = 0;
  #fetching = null;
  #lastTop = 0;
  #rows = h("div");
  #prompts = h("div");
  #drawSoon = oncePerFrame(() => this.#draw());
  #takeSoon = oncePerFrame(() => this.#takePending());

  constructor(session, type, onChange) {
    Object.assign(this, { session, type, onChange });
    const attributes = { role: "log", "aria-live": "off", "aria-label": "Output", tabindex: 0 };
    this.element = h(
      "div.lines",
      { ...attributes, onscroll: () => this.#scrolled() },
      this.#rows,
      this.#prompts,
    );
    new ResizeObserver(this.#drawSoon).observe(this.element);
  }

  get empty() {
    return !this.#rows.firstChild && !this.#prompts.firstChild;
  }

  /** The number of the first line in sight. */
  get position() {
    return Number(this.#firstInSight()?.dataset.number ?? this.newest);
  }

  /** Takes a page of the live stream. The first of a connection is the log's tail, so it may not join on. */
  receive(page, first) {
    const lines = linesOf(page, STEP);
    const cut = first || lines.length === STEP;
    const joined = cut ? lines : [...(this.#pending?.lines ?? []), ...lines];
    let start = cut ? (lines[0]?.number ?? 1) - 1 : (this.#pending?.start ?? this.#streamed);
    if (joined.length > STEP) start = joined.at(-STEP - 1).number;
    // A flood would otherwise fill every frame with drawing, and the page would stop answering.
    if (!this.#pending) setTimeout(this.#takeSoon, this.#restUntil - performance.now());
    this.#pending = { start, lines: joined.slice(-STEP) };
    Object.assign(this, { oldest: page.oldest, newest: page.newest, unfinished: page.unfinished });
    this.#streamed = page.cursor;
  }

  follow() {
    return this.#fetch(async (read) => {
      const page = await read(null, STEP);
      const lines = linesOf(page);
      this.#clear((lines[0]?.number ?? 1) - 1);
      this.#add(lines, "append");
      this.#end = page.cursor;
      this.following = true;
    });
  }

  /** Shows line `number`, or the first after it: at the top, or if `marked`, in the middle and lit. */
  jump(number, marked) {
    this.following = false;
    return this.#fetch(async (read) => {
      const [page, earlier] = await Promise.all([read(number - 1, STEP), linesBefore(read, number, STEP)]);
      this.#clear(earlier.start);
      this.#add([...earlier.lines, ...linesOf(page)], "append");
      this.#end = page.cursor;
      const row = this.#rows.children[earlier.lines.length] ?? this.#rows.lastChild;
      row?.classList.toggle("marked", marked);
      this.#scrollTo((row?.offsetTop ?? 0) - (marked ? this.element.clientHeight / 2 : 0));
    });
  }

  #clear(start) {
    this.#rows.replaceChildren();
    this.#scrollTo(0);
    this.#start = start;
  }

  #scrollTo(top) {
    this.element.scrollTop = top;
    this.#lastTop = this.element.scrollTop;
  }

  #firstInSight() {
    const top = this.element.scrollTop;
    return [...this.#rows.children].find((row) => row.offsetTop + row.offsetHeight > top);
  }

  /** Adds rows at one edge and drops the excess at the other, keeping what is in sight where it is. */
  #add(lines, edge) {
    if (!lines.length) return;
    const rows = this.#rows;
    const anchor = !this.following && this.#firstInSight();
    const offset = anchor && anchor.offsetTop - this.element.scrollTop;
    rows[edge](...lines.map((line) => logLine(this.session, line)));
    for (let excess = rows.childElementCount - MAX_ROWS; excess > 0; excess--) {
      const row = edge === "append" ? rows.firstChild : rows.lastChild;
      if (edge === "append") this.#start = numberOf(row);
      else this.#end = numberOf(row) - 1;
      row.remove();
    }
    if (anchor) this.#scrollTo(anchor.offsetTop - offset);
  }

  #takePending() {
    const began = performance.now();
    const { start, lines } = this.#pending;
    this.#pending = null;
    this.#scrolled();
    if (this.following) {
      if (start > this.#end) this.#clear(start);
      this.#addNewer(lines, this.#streamed);
    }
    this.#draw();
    this.#restUntil = began + RESTING_SHARE * (performance.now() - began);
  }

  #addNewer(lines, end) {
    const newer = lines.filter((line) => line.number > this.#end);
    this.#add(newer, "append");
    this.#end = Math.max(this.#end, end);
  }

  #draw() {
    this.#scrolled();
    const unfinished = this.#end >= this.#streamed ? Object.entries(this.unfinished ?? {}) : [];
    const prompt = ([stream, text]) =>
      h("div.line", { "data-stream": stream }, h("span.text", {}, ansi(text)));
    fill(this.#prompts, unfinished.map(prompt));
    this.element.style.setProperty("--digits", Math.max(3, String(this.newest).length));
    if (this.following) this.#scrollTo(this.element.scrollHeight);
    this.#extend();
    this.onChange();
  }

  #scrolled() {
    const { element } = this;
    if (element.scrollTop === this.#lastTop) return;
    if (atEnd(element)) this.following ||= this.#end >= this.#streamed;
    else if (element.scrollTop < this.#lastTop) this.following = false;
    this.#lastTop = element.scrollTop;
    this.#drawSoon();
  }

  #extend() {
    if (this.#fetching || !this.session.awake || !this.session.store.online) return;
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const nearEnd = scrollHeight - scrollTop - clientHeight < NEAR_PIXELS;
    if (nearEnd && this.#end < this.#streamed && !(this.following && this.#pending)) {
      this.#fetch(async (read) => {
        const page = await read(this.#end, STEP);
        this.#addNewer(linesOf(page), page.cursor);
      });
    } else if (scrollTop < NEAR_PIXELS && this.#start >= this.oldest && !this.following) {
      this.#fetch(async (read) => {
        const end = this.#start + 1;
        const { lines, start } = await linesBefore(read, end, STEP);
        if (end !== this.#start + 1) return;
        this.#start = start;
        this.#add(lines, "prepend");
      });
    }
  }

  /** One fetch at a time: a newer one takes the place of an older. */
  async #fetch(work) {
    this.#fetching?.abort();
    const fetching = new AbortController();
    this.#fetching = fetching;
    const signal = AbortSignal.any([fetching.signal, this.session.signal]);
    try {
      await work((after, count) => this.session.get("/logs", { after, count, type: this.type }, signal));
      this.#drawSoon();
    } catch (error) {
      report(error);
    } finally {
      if (this.#fetching === fetching) this.#fetching = null;
    }
  }
}
