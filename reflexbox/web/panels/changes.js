import { fileDiff } from "../changes/diff.js";
import { fixList } from "../changes/fixes.js";
import { applyToFolder, canWriteFolders } from "../changes/folder.js";
import { checkpointList, proofList } from "../changes/history.js";
import { downloadCommit } from "../changes/mail.js";
import { tableChanges } from "../changes/tables.js";
import { download } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { group, hint } from "../parts/blocks.js";
import { ask } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { action, button, field, iconButton, tell, warning } from "../parts/widgets.js";

const FIXES = 5;

/** Only the `state` that the person has seen is applied. */
function apply(session, { files, state }) {
  const { linked, project } = session.info;
  const what = count(files.length, "changed file");
  const text = linked
    ? `This writes ${what} into ${project}, merged with your own edits there.`
    : `Choose the project's folder to write ${what} into. If you have edited one there, nothing is written.`;
  ask("Apply to your files?", h("p", {}, text), linked ? "Apply" : "Choose the folder", async () => {
    const done = await (linked ? session.post("/changes/apply", { state }) : applyToFolder(session, state));
    tell(`Applied ${count(done.files.length, "file")}.`);
  });
}

function discardButton(session, { path, old_path: old }) {
  const onclick = (event) => {
    event.preventDefault(); // or the card would fold
    const text = h(
      "p",
      {},
      h("code", {}, path),
      " goes back to how you have it. A checkpoint is made first.",
    );
    ask(
      "Discard these changes?",
      text,
      "Discard",
      () => session.post("/changes/discard", { paths: old ? [path, old] : [path] }),
      "danger",
    );
  };
  return iconButton("undo", `Discard the changes to ${path}`, { "data-needs": "control", onclick });
}

function commit(session, { base, state }) {
  const title = h("input", { required: true, autofocus: true, maxlength: 200, autocomplete: "off" });
  const fields = [field("Title", title), hint("Then, in your repository: git am --keep-cr FILE")];
  ask("Download as a commit", fields, "Download", () =>
    downloadCommit(session, { base, state }, title.value),
  );
}

function diffList(session, changes) {
  const { base, state, files, notes, left_out: leftOut } = changes;
  const canApply = session.info.linked || canWriteFolders();
  const onclick = action(() =>
    download(`${session.path}/changes/patch`, `${session.id}.patch`, { base, state }),
  );
  const tools = files.length > 0 && [
    button("Download patch", { symbol: "download", onclick }),
    button("As a commit", { title: "For git am", onclick: () => commit(session, changes) }),
    canApply &&
      button("Apply", {
        "data-needs": "own",
        symbol: "check",
        look: "primary",
        onclick: () => apply(session, changes),
      }),
  ];
  return group(
    files.length ? count(files.length, "changed file") : "No changes",
    tools,
    notes.map((note) => warning(note)),
    !files.length &&
      hint("Edits made in the sandbox show here. Your own files stay as they are until you apply."),
    files.length > 0 &&
      !canApply &&
      hint("This browser cannot write to a folder. Use the patch with git apply."),
    files.map((file, index) => fileDiff(session, file, index, discardButton(session, file))),
    leftOut.length > 0 && warning(`Too large to track: ${leftOut.slice(0, 20).join(", ")}`),
  );
}

function create(session) {
  const { element, refresh } = live(session, {
    what: "the changes",
    events: ["checkpoint", "rollback", "applied", "baseline", "proof", "fix"],
    sandbox: true,
    read: () =>
      Promise.all([
        ...["/changes", "/proofs", "/checkpoints"].map((path) => session.get(path)),
        session
          .get("/fixes")
          .then((all) => Promise.all(all.slice(0, FIXES).map(({ id }) => session.get(`/fixes/${id}`)))),
        session.info.linked,
      ]),
    draw: ([changes, proofs, checkpoints, fixes]) =>
      h(
        "div.sheet",
        {},
        fixList(session, fixes),
        diffList(session, changes),
        changes.tables.length > 0 &&
          group("Data", null, tableChanges(changes.tables), hint("Data is never applied.")),
        proofList(session, proofs),
        checkpointList(session, checkpoints),
      ),
  });
  session.on("run.item", (item) => item.kind === "result" && refresh());
  session.watchValue((info) => [info.pending_changes, info.linked, info.app.starts], refresh);
  return { element, show: refresh };
}

export const changesPanel = {
  id: "changes",
  title: "Changes",
  icon: "diff",
  readsSandbox: true,
  count: ({ info }) => info.pending_changes,
  create,
};
