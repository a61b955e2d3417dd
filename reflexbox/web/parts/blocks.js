// The pieces that panels of evidence are built from.
import { h } from "../core/dom.js";
import { ansi } from "./ansi.js";
import { icon } from "./icons.js";
import { linkPlaces, placeLink } from "./places.js";
import { badge, warning } from "./widgets.js";

/** A titled part of a panel, with its buttons. */
export function group(title, tools, ...content) {
  const heading = h("header", {}, h("h2", {}, title), tools);
  return h("section.group", { "aria-label": title }, heading, content);
}

/** A card that folds to its summary. `key` tells it from the others when a panel is drawn again. */
export function fold(key, open, summary, ...content) {
  return h(
    "details.fold",
    { "data-fold": key, open },
    h("summary.row", {}, icon("chevron"), summary),
    content,
  );
}

export const hint = (...text) => h("p.hint", {}, text);

/** The wide part of an `.item`. */
export const captioned = (title, caption, more) => h("div.grow", {}, title, h("small", {}, caption), more);

/** Values by their names. Those that are missing or empty are left out, and with none there is no list. */
export function factList(facts) {
  const known = Object.entries(facts).filter(([, value]) => value && value.length !== 0);
  const rows = known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return rows.length > 0 && h("dl.facts", {}, rows);
}

/** `file:line`, as a link if its source can be shown. */
export function place(session, file, line) {
  const href = placeLink(session, file, line);
  return h(href ? "a.place" : "span", { href }, h("code", {}, line ? `${file}:${line}` : file));
}

export const output = (session, text) =>
  h(
    "pre.output",
    { tabindex: 0 },
    ansi(text || "No output.", (piece) => linkPlaces(session, piece)),
  );

/** One run of a proof or a reproduction. */
export function outcome(session, title, { exit_code: code, seconds, ...run }) {
  const ending = badge(code === null ? "timed out" : `exit ${code}`, code === 0 ? "good" : "bad");
  return h(
    "div.ran",
    { role: "group", "aria-label": title },
    h("p.row", {}, h("strong", {}, title), ending, h("small", {}, `${seconds.toFixed(1)} s`)),
    run.not_installed && warning(run.not_installed),
    output(session, run.output),
  );
}

/** The two cells of a `.line`. With the attributes of a `link`, its number is one. */
export const numbered = (number, link, ...text) => [
  h(link ? "a.number" : "span.number", link ?? {}, String(number)),
  h("span.text", {}, text),
];

/** A few numbered lines, `[number, text]` each, of which one is marked. */
export function excerpt(lines, marked) {
  const indent = Math.min(...lines.map(([, text]) => text.search(/\S/)).filter((column) => column >= 0));
  const row = ([number, text]) =>
    h(number === marked ? "div.line.marked" : "div.line", {}, numbered(number, null, text.slice(indent)));
  return h("div.lines.excerpt", {}, lines.map(row));
}
