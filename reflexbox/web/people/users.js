import { get, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { dollars, dotted } from "../core/format.js";
import { queryString } from "../core/routes.js";
import { group, hint } from "../parts/blocks.js";
import { ask, checkbox, codeInput, field, select } from "../parts/forms.js";
import { action, badge, button } from "../parts/widgets.js";
import { fetched, showToken, table } from "./parts.js";

const ROLES = { member: "Member", admin: "Administrator" };
const megabytes = (amount) => `${amount.toLocaleString()} MB`;

function limits(quotas) {
  const told = dotted(
    quotas.member_sessions && `${quotas.member_sessions} sessions a member`,
    quotas.member_memory_mb && `${megabytes(quotas.member_memory_mb)} a member`,
    quotas.host_memory_mb && `${megabytes(quotas.host_memory_mb)} in all`,
    quotas.daily_usd && `${dollars(quotas.daily_usd)} a day`,
  );
  return hint(`Quotas: ${told || "none"}. Memory is the sum of the running sandboxes' limits.`);
}

export function usersSection() {
  const change = ({ name }, json) =>
    request("PATCH", `/users/${encodeURIComponent(name)}`, { json }).finally(list.refresh);

  function add() {
    const [name, role] = [codeInput({ required: true }), select(ROLES)];
    const token = checkbox("Make a first token", true);
    const advice = "For single sign-on, give their email address; they then need no token.";
    ask("New user", [field("Name", name, advice), field("Role", role), token.element], "Add", async () => {
      const json = { name: name.value, role: role.value };
      const added = await request("POST", "/users", { params: { token: token.input.checked }, json });
      if (added.token) showToken(added.name, added.token);
      list.refresh();
    });
  }

  function roleOf(user) {
    const role = select(ROLES, {
      "aria-label": `Role of ${user.name}`,
      disabled: user.name === "owner",
      onchange: action(() => change(user, { role: role.value })),
    });
    return Object.assign(role, { value: user.role });
  }

  function switchOf(user) {
    if (user.disabled)
      return button("Enable", { look: "quiet", onclick: action(() => change(user, { disabled: false })) });
    const text = h("p", {}, "Their tokens, streams, runs and watches end at once. Their sessions are kept.");
    const onclick = () =>
      ask(`Disable ${user.name}?`, text, "Disable", () => change(user, { disabled: true }), "danger");
    return button("Disable", { look: "quiet", disabled: user.name === "owner", onclick });
  }

  const columns = {
    User: (user) => [
      h("strong", {}, user.name),
      user.single_sign_on && badge("single sign-on"),
      user.disabled && badge("disabled", "bad"),
    ],
    Role: roleOf,
    Sessions: (user) => String(user.sessions ?? 0),
    Running: (user) => String(user.sandboxes ?? 0),
    Memory: (user) => megabytes(user.memory_mb ?? 0),
    "24 hours": (user) => dollars(user.day_usd ?? 0),
    "30 days": (user) => dollars(user.month_usd ?? 0),
    "": (user) => [
      h("a.button.quiet", { href: `#/tokens${queryString({ user: user.name })}` }, "Tokens"),
      switchOf(user),
    ],
  };
  const list = fetched(
    "the users",
    () => Promise.all([get("/users"), get("/admin/usage")]),
    ([users, usage]) => {
      const rows = users.map((user) => ({ ...usage.users.find((each) => each.user === user.name), ...user }));
      return [table(columns, rows), limits(usage.quotas)];
    },
  );
  return group("Users and usage", button("New user", { symbol: "plus", onclick: add }), list.element);
}
