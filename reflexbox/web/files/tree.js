import { arrange, fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { hint } from "../parts/blocks.js";
import { codeInput } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { warning } from "../parts/widgets.js";
import { fileSearch } from "./search.js";

/** A folder's entries, read when it is opened. Rows are kept across readings, and so stay open or focused. */
class Folder {
  element = h("div.entries");
  #rows = new Map();
  #reading = null;

  constructor(session, prefix) {
    Object.assign(this, { session, prefix });
  }

  load() {
    this.#reading ??= this.#read();
    return this.#reading;
  }

  async refresh() {
    if (!this.#reading) return;
    this.#reading = this.#read();
    await this.#reading;
    for (const { folder } of this.#rows.values()) await folder?.refresh();
  }

  /** Opens the folders down to a file, and resolves to its row. */
  async reveal([name, ...rest]) {
    await this.load();
    const row = this.#rows.get(rest.length ? `${name}/` : name);
    if (!row?.folder) return row?.element;
    row.element.open = true;
    return row.folder.reveal(rest);
  }

  async #read() {
    try {
      const listed = await this.session.call("list_directory", { path: this.prefix || "." });
      const entries = listed.entries.filter(({ name }) => name !== "__pycache__");
      const left = listed.total - listed.entries.length;
      const keys = entries.map(({ name, kind }) => (kind === "folder" ? `${name}/` : name));
      this.#rows = new Map(keys.map((key) => [key, this.#rows.get(key) ?? this.#row(key)]));
      const rows = [...this.#rows.values()].map((row) => row.element);
      if (left > 0) rows.push(hint(count(left, "more entry", "more entries")));
      arrange(this.element, rows.length ? rows : [hint("Empty")]);
    } catch (error) {
      arrange(this.element, [warning(error.message)]);
    }
  }

  #row(key) {
    const path = this.prefix + key;
    const label = h("span", {}, key.replace(/\/$/, ""));
    if (!key.endsWith("/")) {
      const href = this.session.link("files", { path });
      return { element: h("a.entry", { href, title: path }, icon("file"), label) };
    }
    const folder = new Folder(this.session, path);
    const summary = h("summary.entry", { title: path }, icon("chevron"), label);
    return { folder, element: h("details", { ontoggle: () => folder.load() }, summary, folder.element) };
  }
}

function moveFocus(event) {
  const rows = [...event.currentTarget.querySelectorAll(".entry")].filter((row) => row.checkVisibility());
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const open = { ArrowRight: true, ArrowLeft: false }[event.key];
  if (step) rows[rows.indexOf(event.target) + step]?.focus();
  else if (open !== undefined && event.target.matches("summary")) event.target.parentElement.open = open;
  else return;
  event.preventDefault();
}

export function fileTree(session) {
  const project = new Folder(session, "");
  let root = project;
  const shown = h("div", {}, root.element);
  const { box, results, search } = fileSearch(session, shown, () => root.prefix || ".");
  const installed = codeInput({ placeholder: "Open a package", "aria-label": "Installed package" });
  installed.onchange = () => {
    const name = installed.value.trim().replace(/\/+$/, "");
    root = name ? new Folder(session, `${name}/`) : project;
    root.load();
    fill(shown, root.element);
    search();
  };
  const element = h(
    "nav.tree",
    { "aria-label": "Project files", onkeydown: moveFocus },
    box,
    results,
    shown,
    installed,
  );
  root.load();
  return {
    element,
    refresh: () => project.refresh(),
    async select(path) {
      const row = path.startsWith(root.prefix)
        ? await root.reveal(path.slice(root.prefix.length).split("/"))
        : null;
      element.querySelector("[aria-current]")?.removeAttribute("aria-current");
      row?.setAttribute("aria-current", "true");
      row?.scrollIntoView({ block: "nearest" });
    },
  };
}
