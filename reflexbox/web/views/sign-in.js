import { credentials } from "../core/api.js";
import { h } from "../core/dom.js";
import { button, codeInput, field, warning } from "../parts/widgets.js";

export function signInView(refused) {
  document.title = "Sign in · Reflexbox";
  const input = codeInput({ type: "password", required: true, autofocus: true });
  function signIn(event) {
    event.preventDefault();
    const typed = input.value.trim();
    credentials.token = new URLSearchParams(typed.split("#")[1]).get("token") ?? typed;
  }
  const way = (where, command) => [h("dt", {}, where), h("dd", {}, h("code", {}, command))];
  return h(
    "main.sign-in",
    {},
    h(
      "form.card.stack",
      { onsubmit: signIn },
      h("img", { src: "web/icon.svg", alt: "", width: 40, height: 40 }),
      h("h1", {}, "Sign in to Reflexbox"),
      h("p.hint", {}, "Open the link that the server prints:"),
      h(
        "dl.facts",
        {},
        way("On a laptop", "reflexbox server start"),
        way("With compose", "docker compose logs"),
      ),
      field("Token or link", input),
      refused && warning("The server did not accept that token."),
      button("Sign in", { type: "submit", look: "primary" }),
    ),
  );
}
