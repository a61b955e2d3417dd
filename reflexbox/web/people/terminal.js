import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { action, button, notice, warning } from "../parts/widgets.js";

/** Where `reflexbox login` sends a person, with the hash of the token that it made. */
export function terminalView({ store }) {
  document.title = "Sign a terminal in · Reflexbox";
  const element = h("div.page.narrow");
  const home = () => h("a", { href: "#/" }, "See all sessions");

  function show({ params: { key = "", name = "" } }) {
    if (!/^[0-9a-f]{64}$/.test(key))
      return fill(element, notice("alert", "This link is cut short", "Copy all of it from the terminal."));
    const onclick = action(async () => {
      await post("/tokens", { name: `Terminal on ${name}`.slice(0, 100), digest: key });
      fill(element, notice("check", "The terminal is signed in", "You can close this tab.", home()));
    });
    const question = h(
      "div.card.stack",
      {},
      h("h1", {}, "Sign a terminal in?"),
      h("p", {}, "It will be able to do all that ", h("strong", {}, store.me.name), " can. Its code is:"),
      h("code.pairing", {}, `${key.slice(0, 4)}-${key.slice(4, 8)}`.toUpperCase()),
      warning(
        "Go on only if you have just run reflexbox login yourself. If you were sent this link, cancel.",
      ),
      h(
        "div.row",
        {},
        button("Approve", { look: "primary", onclick }),
        h("a.button.plain", { href: "#/" }, "Cancel"),
      ),
    );
    fill(element, question);
  }
  return { element, show };
}
