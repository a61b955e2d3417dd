import { download } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { PICTURES } from "../diagnosis/pictures.js";
import { excerpt, fold, group, hint, place } from "../parts/blocks.js";
import { codeInput, segmented } from "../parts/forms.js";
import { linkPlaces } from "../parts/places.js";
import { captured, variableTree } from "../parts/variables.js";
import { action, button, failure, loading, notice } from "../parts/widgets.js";

const SYMPTOMS = { stuck: "Stuck", slow: "Slow", growing: "Growing", fails: "Fails" };
const prose = (session, text) =>
  text
    .split(/`([^`]*)`/)
    .map((piece, index) => (index % 2 ? h("code", {}, piece) : linkPlaces(session, piece)));

const suspectCard = (session, { file, line, source, note, locals, ...suspect }, index) =>
  fold(
    index,
    index === 0,
    [
      h("strong", {}, suspect.function),
      place(session, file, line),
      h("span.grow.hint", { title: note }, prose(session, note)),
    ],
    source && excerpt([[line, source]], line),
    locals.length > 0 && h("div.variables", {}, variableTree(locals.map(captured), new Set(), [index])),
    suspect.callers.length > 0 && hint("Called from ", linkPlaces(session, suspect.callers.join(", "))),
  );

async function findings(session, { id, symptom, finding, suspects, notes, unseen }) {
  const path = `/diagnoses/${id}`;
  const onclick = action(() => download(session.path + path, `diagnosis-${id}.json`));
  return h(
    "div.sheet",
    {},
    h(
      "header",
      {},
      h("h2.grow", {}, prose(session, finding)),
      id && button("Samples", { symbol: "download", look: "quiet", onclick }),
    ),
    id && (await PICTURES[symptom](session, await session.get(path))),
    suspects.length > 0 &&
      group(
        "Lines to look at",
        null,
        suspects.map((each, index) => suspectCard(session, each, index)),
      ),
    h(
      "div.stack",
      {},
      notes.map((note) => hint(prose(session, note))),
      unseen.map((text) => hint("Not seen: ", text)),
    ),
  );
}

export function diagnosePanel(session) {
  const advice = "It measures the running app as it is, or a command, and names the lines to blame.";
  const stage = h("div.stage", {}, notice("flame", "Why does it hang, crawl, grow or fail?", advice));
  const symptom = segmented("Symptom", SYMPTOMS, reveal);
  const command = codeInput({ "aria-label": "Command to measure" });
  const passing = codeInput({
    "aria-label": "A like command that works",
    placeholder: "A like command that works",
  });
  function reveal() {
    command.disabled = !session.info.grants.includes("shell");
    command.placeholder = command.disabled
      ? "The running app. A command needs the shell grant"
      : "The running app, or a command";
    passing.hidden = symptom.value !== "fails" || command.disabled;
  }
  const onsubmit = action(async () => {
    const given = (input) => (!input.hidden && !input.disabled && input.value.trim()) || null;
    fill(stage, loading("Measuring"));
    try {
      const found = await session.call("diagnose", {
        symptom: symptom.value,
        command: given(command),
        passing: given(passing),
      });
      fill(stage, await findings(session, found));
    } catch (error) {
      fill(stage, failure("It could not be measured", error));
    }
  });
  session.watch(reveal);
  const run = button("Diagnose", { type: "submit", look: "primary" });
  return {
    element: h(
      "div.logs",
      {},
      h("form.toolbar.wrapping.asking", { onsubmit }, symptom.element, command, passing, run),
      stage,
    ),
  };
}
