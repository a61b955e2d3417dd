import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { failure, loading, notice } from "../parts/widgets.js";
import { logLine } from "./line.js";

const TYPING_MS = 200;

function marked(text, query) {
  const pattern = new RegExp(`(${query.replace(/[^\w\s]/g, "\\$&")})`, "i");
  return text.split(pattern).map((piece, index) => (index % 2 ? h("mark", {}, piece) : piece));
}

function results(session, found, { query, regex }) {
  if (!found.total) return notice("search", "No line matches", "The whole log was searched, ignoring case.");
  // The server's regular expressions are Perl's, which a browser would read differently or never finish.
  const decorate = (text) => (regex ? text : marked(text, query));
  const rows = found.lines.map((line) => logLine(session, line, decorate));
  for (const row of rows) row.firstChild.tabIndex = 0;
  const cut = found.total > rows.length ? `, of which these are the newest ${rows.length}` : "";
  const summary = `${count(found.total, "matching line")}${cut}. A line's number shows it in place.`;
  const lines = h("div.lines", { tabindex: 0, "aria-label": "Matches", role: "log" }, rows);
  lines.style.setProperty("--digits", Math.max(3, String(found.lines.at(-1).number).length));
  return [h("p.strip", { role: "status" }, summary), lines];
}

/** Matches from the whole log, shown over the live lines while there is a query. */
export function logSearch(session) {
  const element = h("div.matches", { hidden: true });
  let searching;
  async function search(params) {
    searching?.abort();
    searching = new AbortController();
    const { signal } = searching;
    element.hidden = !params.query;
    if (!params.query) return fill(element);
    if (!element.firstChild) fill(element, loading("Searching"));
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    try {
      fill(element, results(session, await session.get("/logs/search", params, signal), params));
      element.lastChild.scrollTop = element.lastChild.scrollHeight;
    } catch (error) {
      if (!signal.aborted) fill(element, failure("Cannot search for that", error));
    }
  }
  return { element, search };
}
