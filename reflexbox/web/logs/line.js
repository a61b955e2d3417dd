import { h } from "../core/dom.js";
import { clock, count } from "../core/format.js";
import { watchLine } from "../monitor/watches.js";
import { ansi } from "../parts/ansi.js";
import { icon } from "../parts/icons.js";
import { linkPlaces } from "../parts/places.js";
import { action } from "../parts/widgets.js";

const SHOWN_CHARACTERS = 2000;
const WATCH = { type: "button", tabindex: -1, "data-needs": "control", title: "Watch for lines like this" };

const ERRORS = "ERROR|CRITICAL|FATAL|SEVERE|PANIC";
const stating = (levels) => `(?:\\b|(?<=\\dm))(?:${levels})\\b`;
const asField = (levels) => `level"?[=:] ?"?(?:${levels.toLowerCase()})\\b`;
/** By level: a pattern for the lines of that level or a graver one. */
export const LEVELS = Object.fromEntries(
  Object.entries({ error: ERRORS, warning: `WARN(?:ING)?|${ERRORS}`, debug: "DEBUG|TRACE" }).map(
    ([level, names]) => [level, `${stating(names)}|${asField(names)}`],
  ),
);
const SIGNS = Object.entries(LEVELS).map(([level, pattern]) => [level, new RegExp(pattern)]);
const levelOf = (text) => SIGNS.find(([, sign]) => sign.test(text.slice(0, 200)))?.[0];

/** One row of the log. `decorate` makes the nodes for a piece of its text. */
export function logLine(session, line, decorate = (text) => linkPlaces(session, text)) {
  const text = h("span.text", {}, ansi(line.text.slice(0, SHOWN_CHARACTERS), decorate));
  if (line.text.length > SHOWN_CHARACTERS) {
    const onclick = () => text.replaceChildren(h("span", {}, ansi(line.text, decorate)));
    const more = count(line.text.length - SHOWN_CHARACTERS, "more character");
    text.append(h("button.more", { type: "button", onclick }, more));
  }
  const href = session.link("logs", { line: line.number });
  return h(
    "div.line",
    { "data-level": levelOf(line.text), "data-stream": line.stream, "data-number": line.number },
    h("a.number", { href, tabindex: -1, title: "Link to this line" }, String(line.number)),
    h("time", {}, clock(line.time)),
    text,
    ["stdout", "stderr"].includes(line.stream) &&
      h(
        "button.button.watch",
        { ...WATCH, onclick: action(() => watchLine(session, line.text)) },
        icon("eye"),
      ),
  );
}
