import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { fold, group, hint, numbered } from "../parts/blocks.js";
import { ask, checkbox, codeInput, field, numberInput } from "../parts/forms.js";
import { badge, iconButton, report, spinner } from "../parts/widgets.js";

const FOLLOW_MS = 2000;
const TONES = { returned: "good", raised: "bad", unfinished: "busy" };
const assignments = (pairs) => pairs.map(([name, value]) => `${name}=${value}`).join(", ");

function callCard(session, trace, call, index) {
  function step({ line, text, changes, folded }) {
    const link = { href: session.link("files", { path: trace.file, line }) };
    const shown = folded ? `… ${count(folded, "more line")} of the loop` : text;
    const effect = h("span.effect", {}, assignments(Object.entries(changes)));
    return h("div.line", {}, numbered(folded ? "" : line, link, shown, effect));
  }
  const given = assignments(call.arguments.map(({ name, value }) => [name, value]));
  return fold(
    index,
    index === 0,
    [h("code.grow", {}, `${trace.function}(${given})`), badge(call.outcome, TONES[call.outcome])],
    h("div.lines.excerpt", {}, call.steps.map(step)),
    call.cut && hint("The rest of this long call ran unrecorded."),
    call.value && h("pre.output", {}, `${call.outcome} ${call.value}`),
  );
}

/** Whole calls of a function, line by line. `begin(path)` asks which. */
export function traceView(session) {
  const element = h("div");
  let watching;

  async function collect(wanted) {
    watching?.abort();
    watching = new AbortController();
    const signal = AbortSignal.any([watching.signal, session.signal]);
    const read = async (more) => (await session.call("debug_trace", { ...wanted, ...more })).trace;
    let trace = await read({ wait: 0 });
    draw(trace);
    const follow = async () => {
      while (!trace.over && session.alive && !signal.aborted) {
        const seen = trace.calls.length;
        trace = await read({ restart: false, wait: FOLLOW_MS });
        if (!signal.aborted && (trace.over || trace.calls.length !== seen)) draw(trace);
      }
    };
    follow().catch(report);
  }

  function draw(trace) {
    const none = hint(trace.over ? "No call was seen." : "Waiting for the app to call it…");
    const onclick = () => {
      watching.abort();
      fill(element);
    };
    const calls = trace.calls.map((call, index) => callCard(session, trace, call, index));
    const tools = [!trace.over && spinner(), iconButton("close", "Close the trace", { onclick })];
    fill(element, group("Trace", tools, calls.length ? calls : none));
    element.scrollIntoView({ block: "nearest" });
  }

  function begin(path) {
    const file = codeInput({ value: path, required: true });
    const name = codeInput({ required: true, autofocus: true, placeholder: "total, or Cart.total" });
    const [condition, calls] = [codeInput(), numberInput(3, { min: 1, max: 20, required: true })];
    const restart = checkbox("Restart the app first", !session.alive);
    const fields = [
      hint("Records the next calls: the arguments, each line with what it changed, and the outcome."),
      field("File", file),
      field("Function", name),
      h("div.pair", {}, field("Condition", condition), field("Calls", calls)),
      restart.element,
    ];
    ask("Trace a function", fields, "Record", () =>
      collect({
        file: file.value,
        function: name.value.trim(),
        condition: condition.value.trim() || null,
        calls: calls.valueAsNumber,
        restart: restart.input.checked,
      }),
    );
  }

  return { element, begin };
}
