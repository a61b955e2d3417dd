import { fill, h } from "../core/dom.js";
import { count, dotted } from "../core/format.js";
import { captioned, group, hint, place } from "../parts/blocks.js";
import { ask, codeInput, field, numberInput } from "../parts/forms.js";
import { action, controlIcon, report } from "../parts/widgets.js";

export function editBreakpoint(debug, path, number) {
  const old = debug.breakpointAt(path, number) ?? {};
  const fixed = { required: true, readonly: Boolean(old.id) };
  const [file, line] = [codeInput({ value: path, ...fixed }), numberInput(number, { min: 1, ...fixed })];
  const condition = codeInput({ value: old.condition, placeholder: "total > 100", autofocus: true });
  const hits = numberInput(old.hit_count, { min: 1, placeholder: "1" });
  const message = codeInput({ value: old.log_message, placeholder: "total is {total}" });
  const prompt = h("textarea", { rows: 2, maxlength: 2000 }, old.prompt);
  const fields = [
    h("div.pair", {}, field("File", file), field("Line", line)),
    h("div.pair", {}, field("Condition", condition), field("From hit", hits)),
    field("Log message", message, "Logs this and goes on, instead of stopping."),
    field("Prompt", prompt, "A hit starts an agent run with this and the stop."),
  ];
  ask("Breakpoint", fields, "Set breakpoint", () =>
    debug.session.call("debug_set_breakpoint", {
      file: file.value,
      line: line.valueAsNumber,
      condition: condition.value.trim() || null,
      hit_count: hits.valueAsNumber || null,
      log_message: message.value || null,
      prompt: prompt.value.trim() || null,
    }),
  );
}

const terms = (each) =>
  dotted(
    each.condition && `if ${each.condition}`,
    each.hit_count && `from hit ${each.hit_count}`,
    each.log_message && `logs ${each.log_message}`,
    each.prompt && `asks: ${each.prompt}`,
    each.status === "pending" && "not bound yet",
    each.status === "moved" && `moved from line ${each.asked_line}`,
    each.message,
    each.hits && count(each.hits, "hit"),
  );

function kindOf(each) {
  if (each.prompt) return "prompt";
  return each.condition || each.hit_count || each.log_message ? "special" : "plain";
}

const looks = (each) => ({ "data-breakpoint": kindOf(each), "data-status": each.status });

/** `here()` gives the `{path, line}` that a new breakpoint starts from. */
export function breakpointList(debug, here) {
  const list = h("div");
  const row = (each) =>
    h(
      "div.item",
      {},
      h("span.dot", looks(each)),
      captioned(place(debug.session, each.file, each.line), terms(each)),
      controlIcon("edit", "Edit breakpoint", { onclick: () => editBreakpoint(debug, each.file, each.line) }),
      controlIcon("close", "Remove breakpoint", { onclick: action(() => debug.remove(each)) }),
    );
  const advice = hint("Click beside a line number. Right-click for a condition or a prompt.");
  advice.dataset.needs = "control";
  const draw = () => fill(list, debug.state.breakpoints.length ? debug.state.breakpoints.map(row) : advice);
  debug.on("change", draw);
  draw();
  const onclick = () => editBreakpoint(debug, here()?.path, here()?.line || null);
  return group("Breakpoints", controlIcon("plus", "Add a breakpoint", { "data-key": "b F9", onclick }), list);
}

/** Gives a source view its breakpoints and its current line. */
export function attachGutter(debug, source) {
  function click(event) {
    if (!event.target.matches(".gutter")) return;
    event.preventDefault();
    const line = Number(event.target.parentElement.dataset.number);
    if (event.type === "contextmenu" || event.shiftKey) editBreakpoint(debug, source.path, line);
    else debug.toggle(source.path, line).catch(report);
  }

  function draw() {
    source.lines.classList.toggle("debugged", debug.granted);
    source.lines.querySelector("[aria-current]")?.removeAttribute("aria-current");
    for (const dot of source.lines.querySelectorAll(".dot")) dot.remove();
    for (const each of debug.state.breakpoints.filter(({ file }) => file === source.path)) {
      const gutter = source.row(each.line)?.querySelector(".gutter");
      gutter?.append(h("span.dot", looks(each)));
    }
    if (debug.frame && debug.frame.file === source.path)
      source.row(debug.frame.line)?.setAttribute("aria-current", "step");
  }

  for (const kind of ["click", "contextmenu"]) source.lines.addEventListener(kind, click);
  source.lines.addEventListener("drawn", draw);
  for (const kind of ["change", "frame"]) debug.on(kind, draw);
}
