import { h } from "../core/dom.js";
import { fold, hint } from "../parts/blocks.js";
import { badge } from "../parts/widgets.js";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const SIGNS = { "+": "added", "-": "removed" };
const TONES = { added: "good", deleted: "bad" };
const OPEN_FILES = 10;

/** One file's unified diff, with the old and the new line numbers. `link(line)` addresses a new line. */
function diffLines(diff, link) {
  let [old, now] = [null, null];
  const rows = diff
    .replace(/\n$/, "")
    .split("\n")
    .map((text) => {
      const hunk = text.match(HUNK);
      if (hunk) [old, now] = [Number(hunk[1]), Number(hunk[2])];
      if (old === null) return null;
      if (!/^[-+ ]/.test(text)) return h("div.line.hunk", {}, h("span.text", {}, text));
      const change = SIGNS[text[0]];
      return h(
        "div.line",
        { "data-change": change },
        h("span.number", {}, change !== "added" && String(old++)),
        change !== "removed" && h("a.number", { href: link(now), tabindex: -1 }, String(now++)),
        h("span.text", {}, text),
      );
    });
  return old !== null && h("div.lines.diff", {}, rows);
}

export function fileDiff(session, file, index) {
  const { path, old_mode: before, mode } = file;
  const card = fold(`file ${path}`, index < OPEN_FILES, [
    h("code.grow", {}, file.old_path ? `${file.old_path} → ${path}` : path),
    file.status !== "modified" && badge(file.status, TONES[file.status]),
    !file.binary && [h("span.tally.good", {}, `+${file.added}`), h("span.tally.bad", {}, `−${file.removed}`)],
  ]);
  const body = () => [
    before && mode && before !== mode && hint(`The mode changes from ${before} to ${mode}.`),
    diffLines(file.diff, (line) => session.link("files", { path, line })) ||
      hint(file.binary ? "A binary file." : "No lines changed."),
    file.cut && hint("This diff is shortened. The patch has all of it."),
  ];
  // A large change has more lines than are worth making before someone looks.
  card.addEventListener("toggle", () => card.append(...body().filter(Boolean)), { once: true });
  return card;
}
