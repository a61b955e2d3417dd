import { arrange, fill, h, oncePerFrame } from "../core/dom.js";
import { count, date, dollars, dotted } from "../core/format.js";
import { queryString, sessionLink } from "../core/routes.js";
import { amount, ceiling, followSamples } from "../core/samples.js";
import { hasEnded } from "../core/store.js";
import { chart } from "../parts/charts.js";
import { searchBox } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { commandOf, status, statusOf } from "../parts/status.js";
import { badge, notice, spinner } from "../parts/widgets.js";
import { feedView } from "./feed.js";

const none = () => h("span.none", {}, "–");
const working = (info, store) => store.exchangesOf(info.id).find(({ run }) => !hasEnded(run));

function activity(info, store) {
  const exchange = working(info, store);
  if (!exchange) return none();
  const last = exchange.items.at(-1);
  const doing = last?.kind === "call" ? last.name : exchange.run.state === "running" ? "Thinking" : "Waiting";
  return h("span.activity", { title: exchange.run.question }, spinner(), doing);
}

const sparkline = (metric) => (info, _, histories) => {
  const samples = ["running", "paused"].includes(info.app.state) && histories.get(info.id)?.slice(-60);
  if (!samples) return none();
  const line = chart(samples, metric, ceiling(samples, metric));
  return h("span.sparkline.total", {}, line, amount(metric, samples.at(-1)[metric]));
};

function attention({ id, pending_changes: changes, expires_at: expires }, { crashes }) {
  const marks = [
    crashes[id] && badge(count(crashes[id], "crash", "crashes"), "bad"),
    changes && badge(count(changes, "change"), "busy"),
    expires && badge(`expires ${date(expires)}`, changes ? "bad" : undefined),
  ];
  return marks.some(Boolean) ? marks : none();
}

/** The cells after the name, by their heading. */
const COLUMNS = {
  State: status,
  Attention: attention,
  CPU: sparkline("cpu"),
  Memory: sparkline("memory"),
  Grants: (info) => (info.grants.length ? info.grants.map((grant) => badge(grant)) : none()),
  Owner: (info) => info.owner,
  Agent: activity,
  Spend: (info, store) => (store.spend(info.id) ? dollars(store.spend(info.id)) : none()),
};

function sessionRow(id, store, histories) {
  const [link, command] = [h("a.clipped", { href: sessionLink(id) }), h("code.clipped")];
  const cells = Object.keys(COLUMNS).map((heading) => h("td", { "data-column": heading }));
  const element = h("tr", {}, h("th", { scope: "row" }, link, command), cells);
  return (info) => {
    link.textContent = info.name;
    link.title = `Created ${date(info.created_at)}`;
    command.textContent = dotted(info.language !== "base" && info.language, commandOf(info));
    for (const cell of cells) fill(cell, COLUMNS[cell.dataset.column](info, store, histories));
    return element;
  };
}

function matches(info, filter) {
  const facts = [
    info.name,
    info.id,
    info.owner,
    info.language,
    statusOf(info)[0],
    commandOf(info),
    info.grants,
  ];
  const text = facts.join(" ").toLowerCase();
  return filter.split(/\s+/).every((word) => text.includes(word));
}

const newSession = () => h("a.button.primary", { href: "#/new" }, icon("plus"), "New session");

export function overviewView({ store, signal }) {
  document.title = "Sessions · Reflexbox";
  const rows = new Map();
  const filter = searchBox("Filter sessions", {
    oninput() {
      history.replaceState(null, "", `#/${queryString({ filter: filter.input.value })}`);
      draw();
    },
  });
  const [summary, body, content] = [h("p.hint"), h("tbody"), h("div.card")];
  const headings = ["Session", ...Object.keys(COLUMNS)].map((name) => h("th", { "data-column": name }, name));
  const table = h("table.listing.sessions", {}, h("thead", {}, h("tr", {}, headings)), body);
  const nothing = notice("search", "No session matches", "Try a name, a state, a language or an owner.");
  const welcome = notice(
    "box",
    "No sessions yet",
    "A session runs a copy of your app in a sandbox, where you and the agent can watch it and mend it.",
    newSession(),
    h("p", {}, "Or, in a terminal: ", h("code", {}, "reflexbox --write --shell app.py")),
  );
  const tools = h("div.row", {}, filter.element, newSession());

  function draw() {
    const all = [...store.sessions.values()].sort((a, b) => b.created_at - a.created_at);
    const shown = all.filter((info) => matches(info, filter.input.value.toLowerCase()));
    for (const { id } of shown) if (!rows.has(id)) rows.set(id, sessionRow(id, store, histories));
    const elements = shown.map((info) => rows.get(info.id)(info));
    arrange(body, elements);
    arrange(content, [shown.length ? table : all.length ? nothing : welcome]);
    feed.draw(shown);
    tools.hidden = summary.hidden = !all.length;
    summary.textContent = [
      `${all.filter((info) => info.app.state === "running").length} of ${all.length} running`,
      `${count(all.filter((info) => working(info, store)).length, "agent")} at work`,
      `${dollars(all.reduce((sum, info) => sum + store.spend(info.id), 0))} spent`,
    ].join(" · ");
  }

  const redraw = oncePerFrame(draw);
  const [feed, histories] = [feedView(store), followSamples(signal, redraw)];
  for (const kind of ["session", "removed", "unshared", "run", "run.item", "crash", "proof"])
    store.on(kind, redraw, signal);
  const heading = h("header", {}, h("div", {}, h("h1", {}, "Sessions"), summary), tools);
  return {
    element: h("div.page", {}, heading, content, feed.element),
    show({ params }) {
      filter.input.value = params.filter ?? "";
      draw();
    },
  };
}
