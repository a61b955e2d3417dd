import { get, post, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { sessionLink } from "../core/routes.js";
import { icon } from "../parts/icons.js";
import { envInput, grantFields, hostsField, launchFields, parseEnv } from "../parts/launch-fields.js";
import { button, failure, field, loading, report, spinner, warning } from "../parts/widgets.js";
import { projectPicker } from "../upload/picker.js";

const RUNTIMES = {
  docker: "A Docker container",
  kubernetes: "A Kubernetes pod",
  local: "A plain process, with no isolation",
};

/** A list of steps, of which the last is under way. */
function progressList() {
  const element = h("ol.steps", { role: "status" });
  let mark;
  let label;
  let detail;
  return {
    element,
    begin(title) {
      mark?.replaceWith(icon("check"));
      [mark, label, detail] = [spinner(), h("span", {}, title), h("span.hint")];
      element.append(h("li", {}, mark, label, detail));
    },
    retitle: (title) => fill(label, title),
    say: (text) => fill(detail, text),
  };
}

/** Makes the session and starts its app. One that never got going is removed: it holds nothing of value. */
async function start({ store, project, wanted, progress, signal }) {
  progress.begin("Preparing the sandbox");
  const { id } = await post("/sessions", wanted);
  const path = `/sessions/${id}`;
  store.on(
    "progress",
    ({ message }, session) => {
      if (session !== id) return;
      // An install is most of a start, so it names the step, and its output is the detail.
      if (message.startsWith("Installing dependencies")) progress.retitle(message);
      else progress.say(message);
    },
    signal,
  );
  try {
    await post(`${path}/tools/get_process_state`, {}, signal);
    progress.begin(project.step ?? "Copying the project");
    await project.send(path, progress.say, signal);
    progress.begin("Starting the app");
    await post(`${path}/tools/start_process`, { wait: 0 }, signal);
    return id;
  } catch (error) {
    request("DELETE", path).catch(report);
    throw error;
  }
}

function sessionForm(choices, store, viewSignal) {
  let project;
  const name = h("input", { maxlength: 200, placeholder: "app", autocomplete: "off" });
  const [launch, env] = [launchFields(), envInput()];
  const [grants, hosts] = [grantFields(null, choices.grants), hostsField(choices.hosts)];
  const runtimes = choices.runtimes.map((value) =>
    h("option", { value, selected: value === choices.default_runtime }, RUNTIMES[value] ?? value),
  );
  const runtime = h("select", {}, runtimes);
  const picker = projectPicker(choices, (chosen) => {
    project = chosen;
    if (!project) return;
    fill(outcome);
    name.value = project.name.slice(0, 200);
    launch.value = { entry: project.entry };
    launch.suggest(project.entries ?? []);
    if (project.grants) grants.value = project.grants;
  });
  const section = (title, ...content) => h("section.stack", {}, h("h2", {}, title), content);
  const fields = h(
    "fieldset.card.setup",
    {},
    section(
      "Project",
      picker,
      h("div.columns", {}, field("Name", name), runtimes.length > 1 && field("Runs in", runtime)),
    ),
    section(
      "App",
      launch.element,
      field("Environment", env, "One to a line. The app gets nothing from the server's environment."),
      hosts.element,
    ),
    section("Grants", grants.element),
  );
  const outcome = h("div.grow");
  const submit = button("Start session", { type: "submit", look: "primary", symbol: "play" });
  const cancel = button("Cancel", { hidden: true });

  function setBusy(busy) {
    fields.disabled = submit.hidden = busy;
    cancel.hidden = !busy;
  }

  async function onsubmit(event) {
    event.preventDefault();
    const attempt = new AbortController();
    const signal = AbortSignal.any([viewSignal, attempt.signal]);
    const progress = progressList();
    cancel.onclick = () => attempt.abort();
    try {
      if (!project) throw new Error("Choose a folder, an archive or an example first.");
      const wanted = {
        name: name.value.trim() || "app",
        launch: launch.value,
        grants: grants.value,
        env: parseEnv(env.value),
        allow_hosts: hosts.value,
        runtime: runtime.value,
      };
      setBusy(true);
      fill(outcome, progress.element);
      const id = await start({ store, project, wanted, progress, signal });
      location.hash = sessionLink(id, "logs", { ask: project.question });
    } catch (error) {
      fill(outcome, !signal.aborted && warning(error.message));
      setBusy(false);
    }
  }

  return h("form", { onsubmit }, fields, h("footer.form-bar", {}, outcome, cancel, submit));
}

export function newSessionView({ store, signal }) {
  document.title = "New session · Reflexbox";
  const content = h("div", {}, loading("Loading"));
  get("/uploads/choices", {}, signal).then(
    (choices) => fill(content, sessionForm(choices, store, signal)),
    (error) => fill(content, failure("Cannot start a session now", error)),
  );
  // A drop that misses its zone would make the browser leave the page for the file.
  for (const kind of ["dragover", "drop"])
    addEventListener(kind, (event) => event.preventDefault(), { signal });
  return { element: h("div.page.with-bar", {}, h("header", {}, h("h1", {}, "New session")), content) };
}
