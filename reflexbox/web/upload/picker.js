import { fill, h } from "../core/dom.js";
import { hint } from "../parts/blocks.js";
import { codeInput, field } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { button, spinner, warning } from "../parts/widgets.js";
import { droppedEntry, pickedFolder } from "./folder.js";
import { ARCHIVE, archiveProject, exampleProject, folderProject, repositoryProject } from "./projects.js";

/** Lets a person drop or pick a project, or take an example. Calls `onChoice(project)`, or with null. */
export function projectPicker(choices, onChoice) {
  const outcome = h("div.outcome", { role: "status" });
  let reading;

  async function choose(read, typed = false) {
    if (!typed) address.value = "";
    reading?.abort();
    reading = new AbortController();
    const { signal } = reading;
    onChoice(null);
    fill(outcome, spinner(), "Reading the files…");
    try {
      const project = await read(signal);
      signal.throwIfAborted();
      const { name, summary } = project ?? {};
      fill(outcome, summary && [icon("check"), h("strong", {}, name), h("span.hint", {}, summary)]);
      onChoice(project);
    } catch (error) {
      if (!signal.aborted) fill(outcome, warning(error.message));
    }
  }

  function chooseOwn(read, typed) {
    for (const card of examples) card.control.checked = false;
    choose(read, typed);
  }

  function filePicker(label, symbol, attributes, read) {
    const input = h("input", { type: "file", hidden: true, ...attributes });
    input.onchange = () => {
      const files = [...input.files];
      input.value = "";
      if (files.length) chooseOwn((signal) => read(files, signal));
    };
    return [button(label, { symbol, onclick: () => input.click() }), input];
  }

  function drop(event) {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const nodes = entries.map(droppedEntry);
    if (!nodes.length) return;
    chooseOwn(async (signal) => {
      const [first] = nodes;
      const alone = nodes.length === 1;
      if (alone && first.read && ARCHIVE.test(first.name)) return archiveProject(await first.read(), choices);
      const root = alone && first.list ? first : { name: first.name, list: async () => nodes };
      return folderProject(root, choices, signal);
    });
  }

  const examples = Object.entries(choices.examples).map(([name, example]) => {
    const onchange = () => choose(() => exampleProject(name, example));
    const radio = h("input", { type: "radio", name: "example", value: name, onchange });
    return h("label.option", { title: example.description }, radio, name);
  });
  const address = codeInput({
    placeholder: "https://example.com/team/app.git#branch",
    oninput: () =>
      chooseOwn(() => (address.value.trim() ? repositoryProject(address.value.trim()) : null), true),
  });
  const zone = h(
    "div.drop-zone",
    {
      ondrop: drop,
      ondragleave: () => zone.classList.remove("over"),
      ondragover(event) {
        event.preventDefault();
        zone.classList.add("over");
      },
    },
    h("strong", {}, "Drop a folder, or a zip or tar archive"),
    hint(`It is copied in, without .git and what .gitignore names. Up to ${choices.max_project_mb} MB.`),
    h(
      "div.row",
      {},
      filePicker("Choose a folder", "folder", { webkitdirectory: true }, (files, signal) =>
        folderProject(pickedFolder(files), choices, signal),
      ),
      filePicker("Choose an archive", "archive", { accept: ".zip,.tar,.tgz,.gz,.bz2,.xz" }, ([file]) =>
        archiveProject(file, choices),
      ),
    ),
    outcome,
  );
  return h(
    "div.stack",
    {},
    zone,
    field("Or clone a git repository", address),
    hint("Or try an example:"),
    h("div.examples", {}, examples),
  );
}
