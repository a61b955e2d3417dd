import { h } from "../core/dom.js";

const PYTHON = /File "([^"<]{1,300})", line (\d+)/;
const PLAIN =
  /(?<![\p{L}\p{N}_./:@-])(?:file:\/\/)?([\p{L}\p{N}_./@-]{1,300}\.(?:py|[cm]?[jt]sx?|go|rs|cs|sh|json|toml|ya?ml|md|html|css|sql|txt)):(\d+)/u;
const PLACES = new RegExp(`${PYTHON.source}|${PLAIN.source}`, "gu");
const WORKSPACE = /^\/(?:.*?\/)??workspace\//;
const INSTALLED = /\/site-packages\/|\/lib\/python3[\d.]+\/|\/deps\/(go|cargo)\/|\/go\/src\//;

export const shortest = (file) => file.replace(WORKSPACE, "").replace(/^\.\//, "");

export const isInProject = (file) => Boolean(file) && !/^(\/|<.*>$|node:)/.test(shortest(file));

/** The link to a file's line, or null for a file that is neither the project's nor an installed package's. */
export function placeLink(session, file, line) {
  if (!isInProject(file) && !INSTALLED.test(file)) return null;
  return session.link("files", { path: shortest(file), line });
}

/** Text in which each `file:line` and traceback frame of the project is a link to its source. */
export function linkPlaces(session, text) {
  const nodes = [];
  let from = 0;
  for (const match of text.matchAll(PLACES)) {
    const href = placeLink(session, match[1] ?? match[3], match[2] ?? match[4]);
    if (!href) continue;
    nodes.push(text.slice(from, match.index), h("a.place", { href }, match[0]));
    from = match.index + match[0].length;
  }
  return [...nodes, text.slice(from)].filter(Boolean);
}
