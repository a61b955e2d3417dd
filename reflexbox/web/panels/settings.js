import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { date } from "../core/format.js";
import { sessionLink } from "../core/routes.js";
import { envInput, grantFields, hostsField, launchFields, parseEnv } from "../parts/launch-fields.js";
import { action, button, field, report, tell } from "../parts/widgets.js";

function appForm(session) {
  const [launch, env, names] = [launchFields(), envInput(), h("span")];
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
  return h("div.stack", {}, grants.element, h("p.hint", {}, note));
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
  const element = h("dl.facts");
  session.watch((info) => {
    const rows = Object.entries({
      ID: h("code", {}, info.id),
      Project: info.project && `${info.project} (${info.linked ? "linked" : "not linked"})`,
      Language: info.language !== "base" && info.language,
      Runtime: info.runtime,
      "Fork of": info.forked_from && h("a", { href: sessionLink(info.forked_from) }, info.forked_from),
      Owner: info.owner,
      Created: date(info.created_at),
    });
    const cells = rows.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]);
    fill(element, cells);
  });
  return element;
}

function create(session) {
  const parts = Object.entries({
    App: appForm,
    Grants: grantsForm,
    Network: networkForm,
    Note: noteForm,
    Session: facts,
  });
  const needs = { App: "manage", Grants: "manage", Network: "manage", Note: "own" };
  const sections = parts.map(([title, make]) =>
    h("section", { "data-needs": needs[title] }, h("h2", {}, title), make(session)),
  );
  return { element: h("div.settings.sections", {}, sections) };
}

export const settingsPanel = { id: "settings", title: "Settings", icon: "settings", create };
