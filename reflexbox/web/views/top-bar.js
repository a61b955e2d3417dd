import { fill, h } from "../core/dom.js";
import { icon } from "../parts/icons.js";
import { showKeys } from "../parts/keys.js";
import { iconButton, spinner } from "../parts/widgets.js";
import { signOut } from "../people/links.js";
import { notifications } from "./notifications.js";

const THEME = "reflexbox.theme";
const { dataset } = document.documentElement;
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

dataset.theme = localStorage.getItem(THEME) ?? "";

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const next = (dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
  dataset.theme = next === systemTheme() ? "" : next;
  localStorage.setItem(THEME, dataset.theme);
}

export function topBar(store, signal) {
  const connection = h("span.connection", { role: "status" });
  store.on("connection", () => fill(connection, !store.online && [spinner(), "Reconnecting…"]), signal);
  const person = h("nav.row", { "aria-label": "Account" });
  const link = (href, symbol, label, title) =>
    h("a.button.quiet.who", { href, title }, icon(symbol), h("span.clipped", {}, label));
  const drawPerson = () =>
    fill(
      person,
      store.me.role === "admin" && link("#/admin", "settings", "Admin", "Users, queue and audit trail"),
      link("#/tokens", "person", store.me.name, "Your tokens"),
    );
  store.on("me", drawPerson, signal);
  const logo = h("img", { src: "web/icon.svg", alt: "", width: 22, height: 22 });
  return h(
    "header.top-bar",
    {},
    h("a.brand.row", { href: "#/" }, logo, h("span", {}, "Reflexbox")),
    h(
      "nav.row",
      { "aria-label": "Main" },
      h("a.button.quiet", { href: "#/", "data-key": "s" }, icon("box"), "Sessions"),
      h("a.button.quiet", { href: "#/new", "data-key": "n" }, icon("plus"), "New"),
    ),
    connection,
    person,
    notifications(store, signal),
    iconButton("keys", "Keyboard shortcuts", { onclick: showKeys, "data-key": "?" }),
    iconButton("moon", "Switch between light and dark", { onclick: switchTheme }),
    iconButton("leave", "Sign out", { onclick: signOut }),
  );
}
