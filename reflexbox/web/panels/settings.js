import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { date } from "../core/format.js";
import { sessionLink } from "../core/routes.js";
import { factList, hint } from "../parts/blocks.js";
import { field } from "../parts/forms.js";
import { envInput, grantFields, hostsField, launchFields, parseEnv } from "../parts/launch-fields.js";
import { live } from "../parts/live.js";
import { action, badge, button, report, tell, warning } from "../parts/widgets.js";
import { planEditor } from "../plan/editor.js";

function appForm(session) {
  const [launch, env, names] = [launchFields(), envInput(), h("span")];
  env.id = "environment";
  session.watchValue(
    (info) => info.launch,
    (value) => Object.assign(launch, { value }),
  );
  session.watchValue(
    (info) => info.env_names.join(", "),
    (set) => fill(names, set ? `Now set: ${set}. Anything typed here replaces them all.` : "None is set."),
  );
  const onsubmit = action(async () => {
    const { entry, command, args } = launch.value;
    if (env.value.trim()) await session.change({ env: parseEnv(env.value) });
    if (command) {
      await session.change({ launch: { ...session.info.launch, entry, command, args } });
      await session.call("restart_process", { wait: 0 });
    } else {
      // This refuses an entry that cannot run before it touches the app or the launch.
      await session.call("run_app", { path: entry, args, wait: 0 });
    }
    env.value = "";
    location.hash = session.link("logs");
  });
  const save = button("Save and restart", { type: "submit", symbol: "restart" });
  return h(
    "form.stack",
    { onsubmit },
    launch.element,
    field("Environment", env, names),
    h("div.row", {}, save),
  );
}

function planForm(session, focusOn) {
  const trouble = h("div");
  const change = (values) => session.change({ launch: { ...session.info.launch, ...values() } });
  const editor = planEditor(
    async (values) => {
      try {
        await change(values);
        fill(trouble);
      } catch (error) {
        fill(trouble, warning(error.message));
      }
    },
    (command) => change(() => ({ command, entry: null, args: [] })).catch(report),
  );
  async function read() {
    editor.element.hidden = !session.awake;
    if (!session.awake) return fill(trouble, hint("The plan shows while the sandbox runs."));
    try {
      editor.draw(await session.call("get_plan"), session.info.launch);
      fill(trouble);
      focusOn();
    } catch (error) {
      fill(trouble, warning(error.message));
    }
  }
  session.watchValue((info) => [info.launch, session.awake], read);
  const onclick = action(async () => {
    await session.call("restart_process", { wait: 0 });
    location.hash = session.link("logs");
  });
  return h(
    "div.stack",
    {},
    editor.element,
    trouble,
    h("div.row", {}, button("Start with this plan", { symbol: "play", onclick })),
  );
}

function activity(session) {
  const row = ({ time, user, by_agent: byAgent, action: what, subject, outcome }) =>
    h(
      "div.item",
      {},
      h("strong", {}, byAgent ? `The agent, for ${user}` : (user ?? "The server")),
      h("span", {}, what.replace(/[._]/g, " ")),
      h("code.grow.clipped", { title: subject }, subject),
      outcome && outcome !== "ok" && badge(outcome, "bad"),
      h("time.total", {}, date(time)),
    );
  return live(session, {
    what: "who did what",
    events: ["session", "run", "checkpoint", "rollback", "resolved"],
    read: () => session.get("/activity"),
    draw: (deeds) => h("div.card.deeds", { tabindex: 0 }, deeds.map(row)),
  });
}

function grantsForm(session) {
  const reset = () => Object.assign(grants, { value: session.info.grants });
  const grants = grantFields(() =>
    session.change({ grants: grants.value }).catch((error) => {
      reset();
      report(error);
    }),
  );
  session.watchValue((info) => info.grants, reset);
  const note = "A change applies at once. The chat then goes on in a new conversation, from a summary.";
  return h("div.stack", {}, grants.element, hint(note));
}

function savedForm(label, content, save) {
  const onsubmit = action(async () => {
    await save();
    tell("Saved.");
  });
  return h("form.stack", { onsubmit }, content, h("div.row", {}, button(label, { type: "submit" })));
}

function networkForm(session) {
  const hosts = hostsField();
  session.watchValue(
    (info) => info.allow_hosts,
    (value) => Object.assign(hosts, { value }),
  );
  return savedForm("Save hosts", hosts.element, () => session.change({ allow_hosts: hosts.value }));
}

function noteForm(session) {
  const note = h("textarea", { rows: 4, disabled: true });
  session.get("/note").then(({ text }) => Object.assign(note, { value: text, disabled: false }), report);
  const advice = "The agent reads it in each new conversation about this project, and may rewrite it.";
  return savedForm("Save note", field("The project's note", note, advice), () =>
    request("PUT", `${session.path}/note`, { json: { text: note.value } }),
  );
}

function facts(session) {
  const element = h("div");
  session.watch((info) => {
    const list = factList({
      ID: h("code", {}, info.id),
      Project: info.project && `${info.project} (${info.linked ? "linked" : "not linked"})`,
      Language: info.language !== "base" && info.language,
      Runtime: info.runtime,
      "Fork of": info.forked_from && h("a", { href: sessionLink(info.forked_from) }, info.forked_from),
      Owner: info.owner,
      Created: date(info.created_at),
    });
    fill(element, list);
  });
  return element;
}

export function settingsPanel(session) {
  let wanted;
  const deeds = activity(session);
  /** A failed start links to the control that mends it. */
  function focusOn() {
    const control = wanted && element.querySelector(`#${CSS.escape(wanted)}`);
    requestAnimationFrame(() => control?.focus());
    if (control?.checkVisibility()) wanted = null;
  }
  const parts = Object.entries({
    App: appForm,
    Plan: () => planForm(session, focusOn),
    Grants: grantsForm,
    Network: networkForm,
    Note: noteForm,
    Session: facts,
    Activity: () => deeds.element,
  });
  const needs = { App: "manage", Plan: "manage", Grants: "manage", Network: "manage", Note: "own" };
  const sections = parts.map(([title, make]) =>
    h("section", { "data-needs": needs[title] }, h("h2", {}, title), make(session)),
  );
  const element = h("div.settings.sections", {}, sections);
  function show({ focus }) {
    wanted = focus;
    focusOn();
    deeds.refresh();
  }
  return { element, show };
}
