import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { sessionLink } from "../core/routes.js";
import { hint } from "../parts/blocks.js";
import { codeInput, field, option } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { envInput, grantFields, hostsField, launchFields, parseEnv } from "../parts/launch-fields.js";
import { button, failure, loading, report, spinner, warning } from "../parts/widgets.js";
import { Draft } from "../plan/draft.js";
import { planEditor } from "../plan/editor.js";
import { projectPicker } from "../upload/picker.js";

const RUNTIMES = {
  docker: "A Docker container",
  kubernetes: "A Kubernetes pod",
  local: "A plain process, with no isolation",
};

const STEPS =
  /^(Building the image layer for (?!the supervisor)|Installing dependencies|Looking for the newest|Starting )/;

/** A list of steps, of which the last is under way. */
function progressList() {
  const element = h("ol.steps", { role: "status" });
  let mark;
  let detail;
  return {
    element,
    begin(title) {
      mark?.replaceWith(icon("check"));
      detail?.remove();
      [mark, detail] = [spinner(), h("span.hint.clipped")];
      element.append(h("li.row", {}, mark, h("span", {}, title), detail));
    },
    say: (text) => fill(detail, text),
  };
}

/** Installs and starts, and names each step as the server reports it. */
async function start({ store, draft, wanted, progress, signal }) {
  progress.begin(draft.project.step ?? "Copying the project");
  await draft.change(wanted);
  progress.begin("Preparing the sandbox");
  store.on(
    "progress",
    ({ message }, session) => {
      if (session !== draft.id) return;
      if (STEPS.test(message)) progress.begin(message);
      else progress.say(message);
    },
    signal,
  );
  await draft.call("start_process", { wait: 0 });
}

function sessionForm(choices, store, viewSignal) {
  let [project, draft, edits] = [null, null, {}];
  const name = h("input", { maxlength: 200, placeholder: "app", autocomplete: "off" });
  const [launch, env] = [launchFields(), envInput()];
  const [grants, hosts] = [grantFields(null, choices.grants), hostsField(choices.hosts)];
  const runtimes = choices.runtimes.map((each) =>
    option(each, RUNTIMES[each] ?? each, choices.default_runtime),
  );
  const runtime = h("select", { onchange: showPlan }, runtimes);
  const error = codeInput(
    { rows: 3, placeholder: "A traceback, a CI log, a Sentry event, or plain words" },
    "textarea",
  );
  error.oninput = () => {
    if (error.value.trim()) grants.value = [...grants.value, "write", "shell"];
  };
  const editor = planEditor(
    (values) => showPlan(values),
    (command) => {
      launch.value = { command };
      showPlan();
    },
  );
  const [planNews, planned] = [h("div", { role: "status" }), h("section.stack", { hidden: true })];
  fill(planned, h("h2", {}, "Plan"), h("div.stack", {}, planNews, editor.element));
  const picker = projectPicker(choices, (chosen) => {
    project = chosen;
    [edits, planned.hidden] = [{}, true];
    draft?.drop();
    if (!project) return;
    fill(outcome);
    name.value = project.name.slice(0, 200);
    launch.value = { entry: project.entry };
    launch.suggest(project.entries ?? []);
    if (project.grants) grants.value = project.grants;
    if (!project.typed) showPlan();
  });
  launch.element.onchange = env.onchange = () => draft && !draft.dropped && showPlan();
  picker.addEventListener("change", () => project?.typed && showPlan());

  function currentDraft() {
    if (draft?.runtime !== runtime.value) draft?.drop();
    if (!draft || draft.dropped)
      draft = new Draft(project, runtime.value, (text) => fill(planNews, hint(text)));
    return draft;
  }

  /** One edit at a time, so that the last one's plan is the one that stays. */
  let planning = Promise.resolve();
  function showPlan(values) {
    if (!project) return;
    const mine = currentDraft();
    planned.hidden = false;
    editor.element.hidden ||= !mine.id;
    fill(planNews, h("span.activity", {}, spinner(), "Reading the project. Nothing is installed yet…"));
    planning = planning.then(async () => {
      try {
        const wanted = { ...edits, ...(typeof values === "function" && values()) };
        await mine.change({ launch: { ...launch.value, ...wanted }, env: parseEnv(env.value) });
        editor.draw(await mine.call("get_plan"), wanted);
        [edits, editor.element.hidden] = [wanted, false];
        fill(planNews, hint("From the project's own files. Nothing is installed or run until you start."));
      } catch (problem) {
        if (mine === draft && problem.name !== "AbortError") fill(planNews, warning(problem.message));
      }
    });
  }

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
      field(
        "Environment",
        env,
        "One to a line, secrets too. The app gets nothing from the server's environment.",
      ),
      hosts.element,
    ),
    planned,
    section(
      "Fix",
      field("An error to fix", error, "Optional. The agent reproduces it, fixes it and proves the fix."),
    ),
    section("Grants", grants.element),
  );
  const outcome = h("div.grow");
  const submit = button("Start session", { type: "submit", look: "primary", symbol: "play" });
  const cancel = button("Cancel", { hidden: true, onclick: () => draft.drop() });

  function setBusy(busy) {
    fields.disabled = submit.hidden = busy;
    cancel.hidden = !busy;
  }

  async function onsubmit(event) {
    event.preventDefault();
    const [attempt, progress] = [new AbortController(), progressList()];
    try {
      if (!project) throw new Error("Choose a folder, an archive or an example first.");
      const wanted = {
        name: name.value.trim() || "app",
        launch: launch.value,
        grants: grants.value,
        env: parseEnv(env.value),
        allow_hosts: hosts.value,
      };
      const mine = currentDraft();
      setBusy(true);
      fill(outcome, progress.element);
      await planning;
      Object.assign(wanted.launch, edits);
      await start({ store, draft: mine, wanted, progress, signal: attempt.signal });
      mine.keep();
      const fix =
        error.value.trim() && (await post(`${mine.path}/fixes`, { report: error.value }).catch(report));
      location.hash = fix
        ? sessionLink(mine.id, "changes")
        : sessionLink(mine.id, "logs", { ask: project.question });
    } catch (problem) {
      fill(planNews);
      fill(outcome, problem.name !== "AbortError" && warning(problem.message));
      setBusy(false);
    } finally {
      attempt.abort();
    }
  }

  viewSignal.addEventListener("abort", () => draft?.drop());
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
