import { credentials } from "./core/api.js";
import { h } from "./core/dom.js";
import { currentRoute, sessionLink } from "./core/routes.js";
import { Store } from "./core/store.js";
import { listenForKeys } from "./parts/keys.js";
import { button, failure, loading, notice, toasts } from "./parts/widgets.js";
import { newSessionView } from "./views/new-session.js";
import { overviewView } from "./views/overview.js";
import { sessionView } from "./views/session.js";
import { signInView } from "./views/sign-in.js";
import { topBar } from "./views/top-bar.js";

const VIEWS = new Map([
  ["", overviewView],
  ["new", newSessionView],
  ["sessions", sessionView],
]);

const lostView = () => ({
  element: notice("search", "There is no such page", h("a", { href: "#/" }, "See all sessions")),
});

/** Moves the token of a printed link out of the address bar. */
function takeToken() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token")) return;
  credentials.token = link.get("token");
  history.replaceState(null, "", link.has("session") ? sessionLink(link.get("session")) : "#/");
}

function followRoutes(main, store, signal) {
  let shown;
  const navigate = () => {
    const route = currentRoute();
    const key = `${route.view}/${route.id}`;
    if (shown?.key !== key) {
      shown?.life.abort();
      const life = new AbortController();
      const view = VIEWS.get(route.view) ?? lostView;
      shown = { key, life, ...view({ store, route, signal: AbortSignal.any([signal, life.signal]) }) };
      main.replaceChildren(shown.element);
    }
    shown.show?.(route);
  };
  addEventListener("hashchange", navigate, { signal });
  navigate();
}

let signedIn;

async function boot() {
  signedIn?.abort();
  signedIn = new AbortController();
  const { signal } = signedIn;
  if (!credentials.token) return document.body.replaceChildren(signInView(credentials.refused));
  const store = new Store();
  const main = h("main", {}, loading("Loading sessions"));
  document.body.replaceChildren(topBar(store, signal), main, toasts);
  try {
    await store.open(signal);
    followRoutes(main, store, signal);
  } catch (error) {
    main.replaceChildren(failure("The server did not answer", error, button("Try again", { onclick: boot })));
  }
}

takeToken();
addEventListener("hashchange", takeToken);
credentials.addEventListener("change", boot);
listenForKeys();
boot();
