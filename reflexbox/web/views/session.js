import { fill, h } from "../core/dom.js";
import { currentRoute } from "../core/routes.js";
import { Session } from "../core/session.js";
import { PANELS } from "../panels/index.js";
import { icon } from "../parts/icons.js";
import { paneEdge } from "../parts/panes.js";
import { action, button, loading, notice } from "../parts/widgets.js";
import { sessionHeader } from "./session-header.js";

const PRIVATE = "If it is a colleague's, ask them to share it with you.";
const missing = (title, ...more) => notice("box", title, ...more, h("a", { href: "#/" }, "See all sessions"));

function asleep(session) {
  if (session.info.state === "starting") return loading("Starting the sandbox");
  return notice(
    "power",
    "The sandbox is not running",
    "Its logs and files are kept. Reading them starts the sandbox, but not the app.",
    button("Wake the sandbox", { onclick: action(() => session.call("get_process_state")) }),
  );
}

/** A panel's tab and place. The panel is made when first shown, and then keeps its state while hidden. */
function slot(panel, session) {
  const number = h("span.count");
  const content = [icon(panel.icon), h("span", {}, panel.title), number];
  const drawCount = () => fill(number, String(panel.count?.(session) || ""));
  session.watch(drawCount);
  session.on("crash", drawCount);
  const tab = h(
    "a.tab",
    { href: session.link(panel.id), title: panel.title, "data-key": panel.key, "data-panel": panel.id },
    content,
  );
  const element = h("section.panel", { "aria-label": panel.title, "data-panel": panel.id });
  if (panel.needs) tab.dataset.needs = element.dataset.needs = panel.needs;
  let made;
  let params;
  function draw() {
    if (!made && panel.sandbox && !session.awake) return fill(element, asleep(session));
    if (!made) {
      made = panel.create(session, remember);
      fill(element, made.element);
    }
    made.show?.(params);
  }
  function remember(latest) {
    tab.href = session.link(panel.id, latest);
    if (currentRoute().panel === panel.id) history.replaceState(null, "", tab.href);
  }
  session.on("session", () => params && !made && draw());
  return {
    panel,
    tab,
    element,
    open(latest) {
      params = latest;
      tab.href = session.link(panel.id, { ...params, ask: null });
      draw();
    },
  };
}

function workbench(session) {
  const slots = Object.entries(PANELS).map(([id, panel]) => slot({ id, ...panel }, session));
  const chat = slots.at(-1);
  const tabs = slots.map(({ tab }) => tab);
  const element = h(
    "div.workbench",
    {},
    sessionHeader(session),
    h("nav.tabs", { "aria-label": "Panels" }, tabs),
    slots.map((each) => each.element),
  );
  const edge = element.appendChild(paneEdge("chat", "the chat", element, chat.element, "right"));
  chat.tab.addEventListener("click", edge.open);
  let beside;
  return {
    element,
    show({ panel, params }) {
      const current = slots.find((each) => each.panel.id === panel) ?? slots[0];
      // A wide screen always shows the chat, so another panel stays beside it.
      if (current !== chat || !beside) {
        beside = current === chat ? slots[0] : current;
        beside.open(current === chat ? {} : params);
      }
      if (current === chat) edge.open();
      chat.open(current === chat ? params : { ask: params.ask });
      for (const each of slots) {
        each.tab.ariaCurrent = each === current ? "page" : null;
        each.element.classList.toggle("current", each === current);
        for (const part of [each.tab, each.element]) part.classList.toggle("beside", each === beside);
      }
    },
  };
}

export function sessionView({ store, route, signal }) {
  const element = h("div.session", {}, missing("There is no such session", PRIVATE));
  let bench;
  function show(latest) {
    if (!bench && store.sessions.has(route.id)) {
      const life = new AbortController();
      const session = new Session(store, route.id, AbortSignal.any([signal, life.signal]));
      const end = (title) => () => {
        life.abort();
        bench = null;
        fill(element, missing(title));
      };
      session.on("removed", end("This session was removed"));
      session.on("unshared", end("This session is no longer shared with you"));
      session.watch(({ access }) => element.setAttribute("data-access", access));
      bench = workbench(session);
      fill(element, bench.element);
    }
    if (store.sessions.has(route.id)) bench.show(latest);
  }
  // The reply that names a new session can come before its event does.
  store.on("session", () => bench || show(currentRoute()), signal);
  return { element, show };
}
