import { h } from "../core/dom.js";
import { count, dollars } from "../core/format.js";
import { amount, METRICS } from "../core/samples.js";
import { ESCAPES } from "../parts/ansi.js";
import { captioned, group, hint } from "../parts/blocks.js";
import { ask, checkbox, codeInput, field, numberInput, segmented, select } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { action, controlButton, controlIcon, tell, warning } from "../parts/widgets.js";

const USUAL_PROMPT = "Find out why this happened, and say what should be done.";
const PATTERN_CHARACTERS = 200;

/** Watches for lines like this one, whatever their numbers, since times and ids never repeat. */
export async function watchLine(session, line) {
  const pieces = line.replace(ESCAPES, "\0").split("\0");
  const text = pieces.reduce((a, b) => (b.length > a.length ? b : a)).trim();
  if (!text) throw new Error("An empty line cannot be watched.");
  const start = [...text].slice(0, PATTERN_CHARACTERS).join("");
  const pattern = start.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\d+/g, "\\d+");
  await watchFor(session, { pattern, regex: true }, "The agent will look into lines like this. ");
}

/** Adds a watch with the usual prompt and limits, and says so. */
export async function watchFor(session, subject, said) {
  await session.call("add_watch", { ...subject, prompt: USUAL_PROMPT });
  tell(said, h("a", { href: session.link("monitor") }, "See watches"));
}

function addWatch(session) {
  const [pattern, regex] = [codeInput({ maxlength: 1000, required: true }), checkbox("Regular expression")];
  const metric = select(
    Object.fromEntries(Object.entries(METRICS).map(([name, { title }]) => [name, title])),
  );
  const threshold = numberInput(null, { min: 0, step: "any", required: true });
  const prompt = h("textarea", { rows: 2, required: true, maxlength: 4000 }, USUAL_PROMPT);
  const cooldown = numberInput(60, { min: 0, required: true });
  const budget = numberInput(2, { min: 0.01, step: "any", required: true });
  const units = "CPU is in percent of a core, and memory in MB.";
  const parts = {
    pattern: h("fieldset.stack", {}, field("Text in the output", pattern), regex.element),
    metric: h("fieldset.pair", {}, field("Metric", metric, units), field("Over", threshold)),
  };
  const reveal = (chosen) => {
    for (const [name, part] of Object.entries(parts)) part.hidden = part.disabled = name !== chosen;
  };
  const kind = segmented("Fires on", { pattern: "Output", crash: "A crash", metric: "A metric" }, reveal);
  reveal("pattern");
  const limits = h("div.pair", {}, field("Seconds between runs", cooldown), field("Budget ($)", budget));
  ask("New watch", [kind.element, Object.values(parts), field("Prompt", prompt), limits], "Add watch", () => {
    const subject = {
      pattern: { pattern: pattern.value, regex: regex.input.checked },
      crash: { crash: true },
      metric: { metric: metric.value, threshold: threshold.valueAsNumber },
    }[kind.value];
    const terms = { prompt: prompt.value, cooldown: cooldown.valueAsNumber, max_usd: budget.valueAsNumber };
    return session.call("add_watch", { ...subject, ...terms });
  });
}

function subject({ kind, pattern, metric, threshold }) {
  if (metric) return `${METRICS[metric].title} over ${amount(metric, threshold)}`;
  return kind === "crash"
    ? `Any ${pattern ? "new " : ""}crash`
    : [kind === "pattern" ? "Output " : "Breakpoint ", h("code", {}, pattern)];
}

export function watchList(session) {
  const row = (watch) =>
    h(
      "div.item",
      {},
      captioned(h("strong", {}, subject(watch)), watch.prompt, watch.error && warning(watch.error)),
      h(
        "span.total",
        {},
        `${count(watch.fired, "run")} · ${dollars(watch.spent_usd)} of ${dollars(watch.max_usd)}`,
      ),
      controlIcon("trash", "Remove watch", {
        onclick: action(() => session.call("remove_watch", { id: watch.id })),
      }),
    );
  const advice = "A watch starts the agent when the app prints a pattern, crashes or passes a threshold.";
  const { element } = live(session, {
    what: "the watches",
    events: ["watch", "watch.removed"],
    read: () => session.call("list_watches"),
    draw: ({ watches }) => (watches.length ? h("div.card", {}, watches.map(row)) : hint(advice)),
  });
  const add = controlButton("New watch", { symbol: "plus", look: "quiet", onclick: () => addWatch(session) });
  return group("Watches", add, element);
}
