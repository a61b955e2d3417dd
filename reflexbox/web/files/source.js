import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { numbered } from "../parts/blocks.js";
import { controlIcon, failure, notice, tell } from "../parts/widgets.js";
import { fileEditor } from "./editing.js";

const LINES_ABOVE = 2000;

const token = ([kind, text]) => (kind ? h("span", { "data-token": kind }, text) : text);

/** A file's highlighted source with a gutter. A long file is shown a stretch at a time. */
export function sourceView(session) {
  const [heading, stage] = [h("p.strip"), h("div.stage")];
  const lines = h("div.lines.source", { tabindex: 0, role: "group", "aria-label": "Source" });
  let reading;
  let drawn;
  const rowOf = (line) => lines.querySelector(`[data-number="${line}"]`);

  let editing = false;
  const edit = controlIcon("edit", "Edit this file", { onclick: startEditing });
  session.watch(({ grants }) => {
    edit.hidden = !grants.includes("write");
  });

  function startEditing() {
    const { path } = drawn;
    [editing, edit.disabled] = [true, true];
    const onClose = () => {
      [editing, drawn] = [false, null];
      open(path, 0, true);
    };
    fill(stage, fileEditor(session, drawn, onClose));
  }

  function draw(page) {
    const { path, offset, total_lines: total } = page;
    const link = (line) => session.link("files", { path, line });
    const row = (pieces, index) =>
      h(
        "div.line",
        { "data-number": offset + index },
        h("button.gutter", {
          type: "button",
          tabindex: -1,
          "aria-label": `Breakpoint at line ${offset + index}`,
        }),
        numbered(offset + index, { href: link(offset + index), tabindex: -1 }, pieces.map(token)),
      );
    const next = offset + page.lines.length;
    fill(
      lines,
      offset > 1 && h("a.more", { href: link(offset - 1) }, "Earlier lines"),
      page.lines.map(row),
      next <= total && h("a.more", { href: link(next) }, "Later lines"),
    );
    lines.style.setProperty("--digits", Math.max(3, String(next).length));
    edit.disabled = page.lines.length < total || path.startsWith("/");
    fill(
      heading,
      h("code.grow.clipped", {}, path),
      h("span", {}, `${page.language} · ${count(total, "line")}`),
      edit,
    );
    if (!total) fill(stage, notice("file", "This file is empty"));
    else if (!lines.isConnected) fill(stage, lines);
  }

  async function read(path, line, signal) {
    const from = (offset) => session.get("/source", { path, offset }, signal);
    const page = await from(line > 2 * LINES_ABOVE ? line - LINES_ABOVE : 1);
    const last = Math.min(line, page.total_lines);
    const holds = page.offset <= last && last < page.offset + page.lines.length;
    return holds || !last ? page : from(last);
  }

  /** With `stay`, only the content is renewed, and the view stays where the person has scrolled it. */
  async function open(path, line, stay) {
    if (editing) return stay || tell("Save or cancel the edit first.");
    reading?.abort();
    reading = new AbortController();
    const { signal } = reading;
    try {
      const page = await read(path, line, signal);
      if (!stay && page.path !== drawn?.path) lines.scrollTo(0, 0);
      if (JSON.stringify(page) !== JSON.stringify(drawn)) draw(page);
      drawn = page;
      lines.dispatchEvent(new Event("drawn"));
      lines.querySelector(".marked")?.classList.remove("marked");
      const row = rowOf(line);
      row?.classList.add("marked");
      const top = row?.offsetTop - lines.scrollTop;
      if (!stay && (top < 0 || top > lines.clientHeight - 40))
        lines.scrollTop += top - lines.clientHeight / 3;
    } catch (error) {
      if (signal.aborted) return;
      drawn = null;
      fill(heading, h("code.clipped", {}, path));
      fill(stage, failure("Cannot show this file", error));
    }
  }

  fill(stage, notice("file", "Choose a file", "These are the sandbox's copies, with the agent's edits."));
  return {
    element: h("div.viewer", {}, heading, stage),
    lines,
    row: rowOf,
    open,
    get path() {
      return drawn?.path;
    },
  };
}
