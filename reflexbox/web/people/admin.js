import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { date } from "../core/format.js";
import { sessionLink } from "../core/routes.js";
import { group, hint } from "../parts/blocks.js";
import { badge, button, notice } from "../parts/widgets.js";
import { fetched, table } from "./parts.js";
import { usersSection } from "./users.js";

const REFRESH_MS = 5000;
const PAGE = 50;
const QUEUE = {
  Kind: (each) => each.kind,
  Running: (each) => String(each.running),
  Queued: (each) => String(each.queued),
  "Behind another": (each) => String(each.waiting),
  "Longest wait": ({ oldest_seconds: seconds }) => (seconds == null ? "–" : `${Math.round(seconds)} s`),
};
const WORKERS = {
  Host: (each) => each.host,
  Kind: (each) => each.kind,
  Busy: ({ busy, slots }) => `${busy} of ${slots}`,
};

function polled(title, path, columns, none, signal) {
  const { element, refresh } = fetched(
    `the ${title.toLowerCase()}`,
    () => get(path, {}, signal),
    (rows) => (rows.length ? table(columns, rows) : hint(none)),
  );
  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return group(title, null, element);
}

function auditSection(store) {
  /** Where each page up to the one in sight begins. */
  let pages = [null];
  const turn = (to) => {
    pages = to;
    list.refresh();
  };
  const filters = ["user", "action", "session"].map((name) =>
    h("input", {
      type: "search",
      name,
      placeholder: `Any ${name}`,
      "aria-label": `Only this ${name}`,
      onchange: () => turn([null]),
    }),
  );
  const columns = {
    Time: (entry) => date(entry.time),
    Who: ({ user, run_id: run }) => [user ?? "the server", run && badge("agent")],
    Action: ({ action, outcome }) => [action, outcome !== "ok" && badge(outcome ?? "no outcome", "bad")],
    Subject: (entry) => entry.subject,
    Session: ({ session_id: id }) => h(store.sessions.has(id) ? "a" : "span", { href: sessionLink(id) }, id),
    Detail: ({ detail }) => detail !== "{}" && h("details", {}, h("summary", {}, h("code", {}, detail))),
  };
  const wanted = () => Object.fromEntries(filters.map(({ name, value }) => [name, value.trim()]));
  const list = fetched(
    "the audit trail",
    () => get("/admin/audit", { ...wanted(), before: pages.at(-1), limit: PAGE }),
    ({ entries, before }) => [
      entries.length ? table(columns, entries) : hint("No entry matches."),
      h(
        "div.row",
        {},
        pages.length > 1 && button("Newer", { onclick: () => turn(pages.slice(0, -1)) }),
        before && button("Older", { onclick: () => turn([...pages, before]) }),
      ),
    ],
  );
  const again = button("Refresh", { symbol: "restart", look: "quiet", onclick: () => turn([null]) });
  return group("Audit trail", [filters, again], list.element);
}

export function adminView({ store, signal }) {
  document.title = "Admin · Reflexbox";
  if (store.me.role !== "admin") return { element: notice("review", "This page is for administrators") };
  const work = h(
    "div.halves",
    {},
    polled("Queue", "/admin/queue", QUEUE, "No run is under way.", signal),
    polled("Workers", "/admin/workers", WORKERS, "No worker is connected, so runs will wait.", signal),
  );
  return {
    element: h("div.page.admin", {}, h("h1", {}, "Admin"), usersSection(), work, auditSection(store)),
  };
}
