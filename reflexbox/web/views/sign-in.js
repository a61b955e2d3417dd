import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { factList, hint } from "../parts/blocks.js";
import { codeInput, field } from "../parts/forms.js";
import { button, warning } from "../parts/widgets.js";
import { rememberPage, signInWith } from "../people/links.js";

export function signInView(refused) {
  document.title = "Sign in · Reflexbox";
  const input = codeInput({ type: "password", required: true, autofocus: true });
  function signIn(event) {
    event.preventDefault();
    const typed = input.value.trim();
    signInWith(new URLSearchParams(typed.split("#")[1]).get("token") ?? typed);
  }
  const ways = h(
    "div.stack",
    {},
    hint("Paste the token that you were given, or open the link that the server prints:"),
    factList({
      "On a laptop": h("code", {}, "reflexbox server start"),
      "With compose": h("code", {}, "docker compose logs"),
    }),
  );
  const submit = button("Sign in", { type: "submit", look: "primary" });
  function offer({ single_sign_on: href }) {
    if (!href) return;
    const start = h("a.button.primary", { href, onclick: rememberPage }, "Sign in with single sign-on");
    fill(ways, start, hint("Or paste a token."));
    submit.classList.replace("primary", "plain");
  }
  get("/sign-in").then(offer, () => null); // if the server is down, signing in will say so
  return h(
    "main.sign-in",
    {},
    h(
      "form.card.stack",
      { onsubmit: signIn },
      h("img", { src: "web/icon.svg", alt: "", width: 40, height: 40 }),
      h("h1", {}, "Sign in to Reflexbox"),
      refused && warning(refused),
      ways,
      field("Token or link", input),
      submit,
    ),
  );
}
