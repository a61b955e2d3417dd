import { get, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { hint } from "../parts/blocks.js";
import { codeInput, dialog, field, select } from "../parts/forms.js";
import { button, iconButton, warning } from "../parts/widgets.js";

const ACCESS = { view: "May view", control: "May control" };
const ADVICE =
  "Viewers read its logs, source, changes and chats. Control adds its tools and agent, and with them " +
  "its variables and the ports that it reaches. Only the owner applies changes.";

export async function shareDialog(session) {
  const [users, present] = await Promise.all([get("/users"), session.get("/shares")]);
  const [list, adding, trouble] = [h("div.card"), h("div.row"), h("div")];

  async function change(user, access) {
    const path = `${session.path}/shares/${encodeURIComponent(user)}`;
    fill(trouble);
    await request(access ? "PUT" : "DELETE", path, { json: access && { access } }).then(draw, (error) =>
      fill(trouble, warning(error.message)),
    );
  }

  function row({ user, access }) {
    const level = select(ACCESS, { "aria-label": `What ${user} may do` });
    Object.assign(level, { value: access, onchange: () => change(user, level.value) });
    const remove = iconButton("close", `Stop sharing with ${user}`, { onclick: () => change(user) });
    return h("div.item", {}, h("span.grow", {}, user), level, remove);
  }

  function draw(shares) {
    const taken = [session.info.owner, "owner", ...shares.map(({ user }) => user)];
    const others = users.filter(({ name, disabled }) => !disabled && !taken.includes(name));
    const who = select(Object.fromEntries(others.map(({ name }) => [name, name])), {
      "aria-label": "Colleague",
    });
    const level = select(ACCESS, { "aria-label": "Access" });
    const add = button("Share", { look: "primary", onclick: () => change(who.value, level.value) });
    const owner = h("div.item", {}, h("span.grow", {}, session.info.owner), hint("Owner"));
    const alone = !shares.length && hint("There is nobody else yet. Add people with reflexbox users add.");
    fill(list, owner, shares.map(row));
    fill(adding, others.length ? [who, level, add] : alone);
  }

  draw(present);
  const link = codeInput({
    value: new URL(session.link("logs"), location.href).href,
    readonly: true,
    onfocus: () => link.select(),
  });
  const safe = field("Link", link, "It signs nobody in, so it is safe to pass on.");
  const content = h("div.stack.sharing", {}, adding, list, trouble, hint(ADVICE), safe);
  await dialog(`Share ${session.info.name}`, content, button("Done", { type: "submit" }));
}
