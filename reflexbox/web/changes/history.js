// What led to the present files: proofs, and checkpoints to go back to.
import { download } from "../core/api.js";
import { h } from "../core/dom.js";
import { clock, count } from "../core/format.js";
import { captioned, fold, group, hint, outcome } from "../parts/blocks.js";
import { ask, field } from "../parts/forms.js";
import { verdict } from "../parts/status.js";
import { action, button, controlButton, tell } from "../parts/widgets.js";
import { checkList } from "./checks.js";

function proofCard(session, proof, index) {
  const onclick = action(() =>
    download(`${session.path}/proofs/${proof.id}/patch`, `proof-${proof.id}.patch`),
  );
  const runs = proof.before &&
    proof.after && [outcome(session, "Before", proof.before), outcome(session, "After", proof.after)];
  return fold(
    `proof ${proof.id}`,
    index === 0,
    [verdict(proof), h("code.grow", {}, proof.command), h("small", {}, clock(proof.created_at))],
    h(
      "div.stack",
      {},
      h(
        "div.row",
        {},
        h("p.grow", {}, proof.reason, proof.stale && " The files have been edited since."),
        button("Its patch", { symbol: "download", look: "quiet", onclick }),
      ),
      proof.checks && checkList(session, proof.checks),
      h("div.columns", {}, runs),
    ),
  );
}

export function proofList(session, proofs) {
  const cards = proofs.map((proof, index) => proofCard(session, proof, index));
  return cards.length > 0 && group("Proofs", null, cards);
}

function rollBack(session, name, label) {
  const text = h(
    "p",
    {},
    `The sandbox's files and data go back to: ${label}. A checkpoint is made first, to undo this.`,
  );
  ask("Roll back?", text, "Roll back", async () => {
    const { changed, data } = (await session.post("/rollback", { name })).data;
    const restart = session.alive ? " Restart the app to run them." : "";
    tell(
      changed.length || data
        ? `Rolled back ${count(changed.length, "file")}${data ? " and the data" : ""}.${restart}`
        : "The files were so already.",
    );
  });
}

function makeCheckpoint(session) {
  const name = h("input", { maxlength: 100, autocomplete: "off" });
  ask("New checkpoint", field("Name", name), "Save", () =>
    session.post("/checkpoints", { name: name.value.trim() || null }),
  );
}

export function checkpointList(session, checkpoints) {
  const row = (name, label, facts) =>
    h(
      "div.item",
      {},
      captioned(h("span", {}, label), facts),
      controlButton("Roll back", {
        symbol: "undo",
        look: "quiet",
        onclick: () => rollBack(session, name, label),
      }),
    );
  const rows = checkpoints.map(({ number, kind, name, changes, created_at: time }) => {
    const label = { manual: name ?? "Checkpoint", run: `Before “${name}”`, undo: "Before a rollback" }[kind];
    return row(String(number), label, `#${number} · ${clock(time)} · ${count(changes, "changed file")}`);
  });
  return group(
    "Checkpoints",
    controlButton("New checkpoint", {
      symbol: "plus",
      look: "quiet",
      onclick: () => makeCheckpoint(session),
    }),
    h("div.card", {}, rows, row("baseline", "The baseline", "The project as the session began")),
    !rows.length && hint("One is made before every agent run."),
  );
}
