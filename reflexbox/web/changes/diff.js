import { h } from "../core/dom.js";
import { fold, hint, numbered } from "../parts/blocks.js";
import { badge } from "../parts/widgets.js";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const WORD = /[\p{L}\p{N}_]+|\s+|./gsu;
const TONES = { added: "good", deleted: "bad" };
const OPEN_FILES = 10;
const MOST_WORDS = 200;

/** Both texts, with the words marked that the other lacks. Lines that share little get no marks. */
function markWords(...texts) {
  const [old, now] = texts.map((text) => text.match(WORD) ?? []);
  if (Math.max(old.length, now.length) > MOST_WORDS) return texts;
  const shared = Array.from({ length: old.length + 1 }, () => new Uint8Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i -= 1) {
    for (let j = now.length - 1; j >= 0; j -= 1) {
      shared[i][j] =
        old[i] === now[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  if (shared[0][0] < Math.min(old.length, now.length) / 2) return texts;
  const sides = [[], []];
  const mark = (side, word) =>
    side.at(-1)?.append ? side.at(-1).append(word) : side.push(h("mark", {}, word));
  for (let [i, j] = [0, 0]; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) {
      sides[0].push(old[i++]);
      sides[1].push(now[j++]);
    } else if (j === now.length || (i < old.length && shared[i + 1][j] >= shared[i][j + 1]))
      mark(sides[0], old[i++]);
    else mark(sides[1], now[j++]);
  }
  return sides;
}

/** A unified diff as rows: a hunk's heading, or an `old` and a `now` line of which one may be missing. */
function paired(diff) {
  const rows = [];
  let [old, now, unmatched] = [null, null, []];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const [hunk, sign, text] = [line.match(HUNK), line[0], line.slice(1)];
    if (hunk) [old, now] = [Number(hunk[1]), Number(hunk[2])];
    if (old === null || sign === "\\") continue;
    if (sign === "-") unmatched.push(rows[rows.push({ old: [old++, text] }) - 1]);
    else if (sign === "+") (unmatched.shift() ?? rows[rows.push({}) - 1]).now = [now++, text];
    else {
      unmatched = [];
      rows.push(hunk ? { heading: line } : { same: true, old: [old++, text], now: [now++, text] });
    }
  }
  return rows;
}

/** Side by side, or one under the other where there is no room. `link(line)` addresses a new line. */
export function diffLines(diff, link) {
  const row = ({ heading, same, old, now }) => {
    if (heading) return h("div.hunk", {}, heading);
    const [before, after] = old && now && !same ? markWords(old[1], now[1]) : [old?.[1], now?.[1]];
    return [
      h("div.line.old", { "data-change": old && !same && "removed" }, old && numbered(old[0], null, before)),
      h(
        "div.line.new",
        { "data-change": now && !same && "added" },
        now && numbered(now[0], { href: link(now[0]), tabindex: -1 }, after),
      ),
    ];
  };
  const rows = paired(diff);
  return rows.length > 0 && h("div.lines.diff", {}, h("div.sides", {}, rows.map(row)));
}

export function fileDiff(session, file, index, tool) {
  const { path, old_mode: before, mode } = file;
  const card = fold(`file ${path}`, index < OPEN_FILES, [
    h("code.grow", {}, file.old_path ? `${file.old_path} → ${path}` : path),
    file.status !== "modified" && badge(file.status, TONES[file.status]),
    !file.binary && [h("span.tally.good", {}, `+${file.added}`), h("span.tally.bad", {}, `−${file.removed}`)],
    tool,
  ]);
  const body = () => [
    before && mode && before !== mode && hint(`The mode changes from ${before} to ${mode}.`),
    diffLines(file.diff, (line) => session.link("files", { path, line })) ||
      hint(file.binary ? "A binary file." : "No lines changed."),
    file.diff.includes("\n\\ No newline") && hint("One side has no newline at its end."),
    file.cut && hint("This diff is shortened. The patch has all of it."),
  ];
  // A large change has more lines than are worth making before someone looks.
  card.addEventListener("toggle", () => card.append(...body().filter(Boolean)), { once: true });
  return card;
}
