import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { linkPlaces, placeLink } from "./places.js";

const TAGS =
  "p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s hr br table thead tbody tr th td span";
const ALLOWED = new Set(TAGS.split(" "));
const DRAFT_MS = 120;

function link(session, href, children) {
  if (/^https?:\/\//i.test(href)) {
    return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children);
  }
  const [, file, line] = href.match(/^([^:#]+)(?:(?::|#L)(\d+).*)?$/) ?? [];
  const place = file && placeLink(session, new URLSearchParams(`path=${file}`).get("path"), line);
  return place ? h("a.place", { href: place }, children) : children;
}

function rebuilt(session, node, inLink) {
  if (node.nodeType === Node.TEXT_NODE) return inLink ? node.data : linkPlaces(session, node.data);
  const tag = node.localName;
  const children = [...node.childNodes].map((child) => rebuilt(session, child, inLink || tag === "a"));
  if (tag === "a") return link(session, node.getAttribute("href") ?? "", children);
  if (!ALLOWED.has(tag)) return children;
  const { align, token } = node.dataset;
  return h(tag, { start: node.getAttribute("start"), "data-align": align, "data-token": token }, children);
}

/** The server's HTML, rebuilt from a closed list of tags, with places in the project as links. */
export function markdown(session, html) {
  // The content security policy forbids a style attribute, even in a document that is only parsed.
  const unstyled = html.replaceAll(' style="text-align:', ' data-align="');
  const { body } = new DOMParser().parseFromString(unstyled, "text/html");
  return h("div.markdown", {}, rebuilt(session, body, false));
}

/** A reply on its way. `write(text)` shows the newest text, with one rendering in flight at a time. */
export function draft(session) {
  const element = h("div.draft");
  let wanted = "";
  let shown = "";
  let rendering = false;
  async function write(text) {
    wanted = text.trim();
    if (!wanted.startsWith(shown)) {
      shown = "";
      element.replaceChildren();
    }
    if (rendering) return;
    rendering = true;
    while (wanted !== shown && !session.signal.aborted) {
      const text = wanted;
      const rendered = await post("/markdown", { text }, session.signal).catch(() => null);
      if (wanted.startsWith(text)) {
        shown = text;
        element.replaceChildren(rendered ? markdown(session, rendered.html) : text);
      }
      await new Promise((resolve) => setTimeout(resolve, DRAFT_MS));
    }
    rendering = false;
  }
  return { element, write };
}
