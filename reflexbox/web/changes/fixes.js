// From a pasted error, through reproduce, fix and prove.
import { h } from "../core/dom.js";
import { clock, dollars } from "../core/format.js";
import { factList, fold, group, hint } from "../parts/blocks.js";
import { ask, codeInput, field, numberInput } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { linkPlaces } from "../parts/places.js";
import { action, badge, button, controlButton, spinner, warning } from "../parts/widgets.js";
import { checkList } from "./checks.js";
import { downloadCommit } from "./mail.js";

const AT_WORK = ["reproducing", "fixing", "proving"];
const TONES = { proven: "good", "not fixed": "bad" };
const NEEDED = ["write", "shell"];

/** `source` is `{report}` or `{crash}`. */
export async function startFix(session, source) {
  const { grants } = session.info;
  if (NEEDED.some((grant) => !grants.includes(grant)))
    await session.change({ grants: [...grants, ...NEEDED] });
  await session.post("/fixes", source);
  location.hash = session.link("changes");
}

export function askForFix(session, crash) {
  const report = codeInput({ rows: 10, required: true, autofocus: true }, "textarea");
  const attempts = numberInput(1, { min: 1, max: 8, required: true });
  const lacks = NEEDED.some((grant) => !session.info.grants.includes(grant));
  const fields = [
    !crash &&
      field("The error", report, "A traceback, a CI log, JUnit XML, a Sentry event's JSON, or plain words."),
    hint("The agent writes a test that fails in the same way, fixes the code, and Reflexbox proves the fix."),
    field("Attempts", attempts, "Several race, and the smallest proven fix is kept."),
    lacks && warning("This gives the session the write and shell grants."),
  ];
  ask("Fix an error", h("div.stack.wide", {}, fields), "Reproduce and fix", () =>
    startFix(session, {
      ...(crash ? { crash } : { report: report.value }),
      attempts: attempts.valueAsNumber,
    }),
  );
}

function stages({ state, reproduction, repair, proof }) {
  const done = [reproduction, repair, proof?.verdict === "PROVEN" && state === "proven"];
  const current = AT_WORK.includes(state) ? AT_WORK.indexOf(state) : done.findIndex((each) => !each);
  const stage = (title, index) => {
    const [mark, how] =
      current < 0 || index < current
        ? [icon("check"), "done"]
        : index > current
          ? [h("span.icon"), "waiting"]
          : AT_WORK.includes(state)
            ? [spinner(), "running"]
            : [icon("alert"), "failed"];
    return h("li", { "data-state": how, "aria-label": `${title}: ${how}` }, mark, title);
  };
  return h("ol.stages", {}, ["Reproduce", "Fix", "Prove"].map(stage));
}

function fixCard(session, fix, index) {
  const { id, state, reproduction, repair, proof } = fix;
  const act = (label, verb) =>
    controlButton(label, { onclick: action(() => session.post(`/fixes/${id}/${verb}`, {})) });
  const story = () => [repair.cause, "", `Proven by: ${reproduction.command}`].join("\n");
  const onclick = action(() =>
    downloadCommit(session, { base: fix.base, state: repair.state }, repair.title, story()),
  );
  const facts = factList({
    Test: reproduction && h("code", {}, reproduction.command),
    Fix: repair?.title,
    Cause: repair && h("span.prose", {}, linkPlaces(session, repair.cause)),
    "Turned down": fix.steps
      .flatMap(({ tried }) => tried)
      .map(({ what, why_not: why }) => h("p.prose", {}, h("code", {}, what), ` ${why}`)),
  });
  const talks = fix.steps
    .filter((step) => step.conversation_id)
    .map((step) =>
      h(
        "a.button.quiet",
        { href: session.link("chat", { conversation: step.conversation_id }) },
        step.stage === "reproduce" ? "How it was reproduced" : `Attempt ${step.number}`,
      ),
    );
  return fold(
    `fix ${id}`,
    index === 0,
    [
      badge(state, TONES[state] ?? "busy"),
      h("span.grow", {}, fix.title),
      h("small", {}, `${dollars(fix.cost_usd)} · ${clock(fix.created_at)}`),
    ],
    h(
      "div.stack",
      {},
      stages(fix),
      fix.reason && h("p.prose", {}, fix.reason),
      facts,
      proof?.checks && checkList(session, proof.checks),
      h(
        "div.row.wrapping",
        {},
        state === "proven" &&
          button("Download the fix", {
            symbol: "download",
            look: "primary",
            title: "A commit for git am",
            onclick,
          }),
        AT_WORK.includes(state) && act("Cancel", "cancel"),
        state === "unfinished" && act("Resume", "resume"),
        talks,
      ),
    ),
  );
}

export const fixList = (session, fixes) =>
  group(
    "Fixes",
    controlButton("Fix an error", {
      symbol: "spark",
      look: fixes.length ? "quiet" : "plain",
      onclick: () => askForFix(session),
    }),
    fixes.map((fix, index) => fixCard(session, fix, index)),
    !fixes.length && hint("Paste an error, and get a test that shows it and a fix that is proven."),
  );
