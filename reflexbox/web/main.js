import { credentials } from "./core/api.js";
import { h } from "./core/dom.js";
import { currentRoute } from "./core/routes.js";
import { Store } from "./core/store.js";
import { listenForKeys } from "./parts/keys.js";
import { button, failure, loading, notice, toasts } from "./parts/widgets.js";
import { adminView } from "./people/admin.js";
import { followLink } from "./people/links.js";
import { terminalView } from "./people/terminal.js";
import { tokensView } from "./people/tokens.js";
import { newSessionView } from "./views/new-session.js";
import { overviewView } from "./views/overview.js";
import { sessionView } from "./views/session.js";
import { signInView } from "./views/sign-in.js";
import { topBar } from "./views/top-bar.js";

const VIEWS = new Map([
  ["", overviewView],
  ["new", newSessionView],
  ["sessions", sessionView],
  ["tokens", tokensView],
  ["terminal", terminalView],
  ["admin", adminView],
]);

const lostView = () => ({
  element: notice("search", "There is no such page", h("a", { href: "#/" }, "See all sessions")),
});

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

await followLink();
addEventListener("hashchange", followLink);
credentials.addEventListener("change", boot);
listenForKeys();
boot();
