import { get, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { date, day } from "../core/format.js";
import { group, hint } from "../parts/blocks.js";
import { ask, field, numberInput } from "../parts/forms.js";
import { badge, button } from "../parts/widgets.js";
import { fetched, showToken, table } from "./parts.js";

/** One's own tokens, or for an administrator, `#/tokens?user=NAME`. */
export function tokensView({ store: { me } }) {
  document.title = "Tokens · Reflexbox";
  let user = me.name;

  function create() {
    const name = h("input", { required: true, maxlength: 100, placeholder: "CI", autocomplete: "off" });
    const days = numberInput(90, { min: 1, max: 3650 });
    const end = user === me.name && me.token?.expires_at;
    const limit = end ? `It ends by ${day(end)}, as this sign-in does.` : "Leave it empty for no end.";
    ask("New token", [field("Name", name), field("Days", days, limit)], "Create", async () => {
      const json = { name: name.value, days: days.valueAsNumber || null };
      showToken(name.value, (await request("POST", "/tokens", { params: { user }, json })).token);
      list.refresh();
    });
  }

  function revoke({ id, name }) {
    const work = () => request("DELETE", `/tokens/${id}`).then(list.refresh);
    ask(`Revoke ${name}?`, h("p", {}, "Whatever uses it is signed out at once."), "Revoke", work, "danger");
  }

  const columns = {
    Name: ({ id, name }) => [h("strong", {}, name || id), id === me.token?.id && badge("this browser")],
    Created: (token) => date(token.created_at),
    "Last used": (token) => (token.used_at ? date(token.used_at) : "never"),
    Expires: (token) => (token.expires_at ? day(token.expires_at) : "never"),
    "": (token) => button("Revoke", { look: "quiet", onclick: () => revoke(token) }),
  };
  const list = fetched(
    "the tokens",
    () => get("/tokens", { user }),
    (tokens) => (tokens.length ? table(columns, tokens) : hint("There are none.")),
  );
  const title = h("h1");
  const advice = hint("For a terminal, run ", h("code", {}, `reflexbox login ${location.origin}`));
  const add = button("New token", { symbol: "plus", onclick: create });
  return {
    element: h(
      "div.page",
      {},
      h("header", {}, h("div", {}, title, advice)),
      group("Tokens", add, list.element),
    ),
    show({ params }) {
      const before = user;
      user = params.user ?? me.name;
      title.textContent = user;
      if (user !== before) list.refresh();
    },
  };
}
