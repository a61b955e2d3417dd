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
import { ask, checkbox, codeInput, field, segmented } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { action, button, controlIcon, tell, warning } from "../parts/widgets.js";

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
  return controlIcon("undo", `Discard the changes to ${path}`, { onclick });
}

/** On a branch where there is a link, and as a file for `git am` anywhere. */
function commit(session, { base, state }, repair) {
  const title = h("input", {
    required: true,
    autofocus: true,
    maxlength: 200,
    autocomplete: "off",
    value: repair?.title,
  });
  const branch = codeInput({ value: `reflexbox/fix-${state.slice(0, 7)}`, required: true, maxlength: 200 });
  const pr = checkbox("Push it, and open a pull request");
  const onBranch = h(
    "fieldset.stack",
    {},
    field("Branch", branch, "Your files and your own branch stay as they are."),
    pr.element,
  );
  const asFile = hint("Then, in your repository: git am --keep-cr FILE");
  const reveal = (where) => {
    onBranch.hidden = onBranch.disabled = where !== "branch";
    asFile.hidden = !onBranch.hidden;
  };
  const where = segmented("Where", { branch: "On a new branch", file: "As a file" }, reveal);
  where.element.hidden = !(session.info.linked && session.may("own"));
  where.value = where.element.hidden ? "file" : "branch";
  reveal(where.value);
  ask("Commit the changes", [where.element, field("Title", title), onBranch, asFile], "Commit", async () => {
    if (where.value === "file") return downloadCommit(session, { base, state }, title.value, repair?.cause);
    const message = [title.value, repair?.cause].filter(Boolean).join("\n\n");
    const made = await session.post("/changes/commit", {
      state,
      branch: branch.value.trim(),
      message,
      pr: pr.input.checked,
    });
    const link =
      /^https?:/.test(made.url) &&
      h("a", { href: made.url, target: "_blank", rel: "noopener noreferrer" }, "See the pull request");
    const caveat =
      made.uncommitted.length > 0 &&
      `It lacks ${count(made.uncommitted.length, "uncommitted file")} that it was run beside. `;
    tell(`Committed on ${made.branch}. `, caveat, link);
  });
}

function diffList(session, changes, fixes) {
  const { base, state, files, notes, left_out: leftOut } = changes;
  const repair = fixes.find((fix) => fix.state === "proven" && fix.repair.state === state)?.repair;
  const canApply = session.info.linked || canWriteFolders();
  const onclick = action(() =>
    download(`${session.path}/changes/patch`, `${session.id}.patch`, { base, state }),
  );
  const tools = files.length > 0 && [
    button("Download patch", { symbol: "download", onclick }),
    button("Commit", { symbol: "fork", onclick: () => commit(session, changes, repair) }),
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

export function changesPanel(session) {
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
        diffList(session, changes, fixes),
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
