import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { hint } from "../parts/blocks.js";
import { searchBox } from "../parts/forms.js";
import { warning } from "../parts/widgets.js";

const TYPING_MS = 250;

/** Searches the project's text. While there is a query, its matches take the place of the `tree`. */
export function fileSearch(session, tree, where) {
  const results = h("nav.entries", { "aria-label": "Matches", hidden: true });
  let [latest, timer] = [0, null];
  const entry = ({ path, line, text }) =>
    h(
      "a.entry.tall",
      { href: session.link("files", { path, line }), title: text },
      h("span", {}, text.trim()),
      h("small", {}, `${path}:${line}`),
    );

  async function search() {
    const [pattern, mine] = [box.input.value, ++latest];
    [results.hidden, tree.hidden] = [!pattern, Boolean(pattern)];
    if (!pattern) return;
    const shown = await session
      .call("search_files", { pattern, path: where(), regex: false, ignore_case: true })
      .then(
        ({ total, matches }) => [hint(count(total, "match", "matches")), matches.map(entry)],
        (error) => warning(error.message),
      );
    if (mine === latest) fill(results, shown);
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  }
  const box = searchBox("Search the files", { oninput, maxlength: 1000 });
  return { box: box.element, results, search };
}
