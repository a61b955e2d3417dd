import { fill, h } from "../core/dom.js";
import { group, hint } from "../parts/blocks.js";
import { codeInput, segmented } from "../parts/forms.js";
import { paged, variableTree } from "../parts/variables.js";
import { action, warning } from "../parts/widgets.js";

const SCOPES = { local: "Local", global: "Global" };

/** The shown frame's variables. What was unfolded stays so from step to step. */
export function variablesView(debug) {
  const [list, unfolded] = [h("div"), new Set()];
  const scope = segmented("Scope", SCOPES, draw);
  function draw() {
    const { frame, state } = debug;
    scope.element.hidden = !frame;
    if (!frame) return fill(list, hint("The variables show here while the app is paused."));
    const { stop } = state;
    const read = debug.reader({ callFrameId: frame.id, scopeType: scope.value });
    const mayRead = debug.session.may("control");
    // The stop's own locals are the ones that know what changed.
    const atHand = frame.id === stop.frame && scope.value === "local" && !(stop.more_locals && mayRead);
    if (!atHand && !mayRead)
      return fill(list, hint("Reading these runs code in the app, which needs control."));
    const own = async () => ({ variables: stop.locals.map(debug.node), total: stop.locals.length });
    fill(list, paged(atHand ? own : read, unfolded));
  }
  debug.on("frame", draw);
  draw();
  return group("Variables", scope.element, list);
}

/** An expression box, and its answers. They are of one stop, and go when the app moves on. */
export function evaluator(debug) {
  const answers = h("div.variables.answers", { role: "log", "aria-label": "Evaluations" });
  const input = codeInput({ "aria-label": "Expression", "data-key": "e" });
  const onsubmit = action(async () => {
    const expression = input.value.trim();
    if (!expression) return;
    try {
      const result = await debug.session.call("debug_evaluate", { expression, callFrameId: debug.frame?.id });
      answers.append(...variableTree([debug.node({ ...result, name: expression })]));
      input.value = "";
    } catch (error) {
      answers.append(warning(error.message));
    }
    answers.lastChild.scrollIntoView({ block: "nearest" });
  });
  let number;
  function draw() {
    const { stop } = debug.state;
    if (stop?.number !== number) fill(answers);
    number = stop?.number;
    input.disabled = !stop;
    input.placeholder = stop ? "Evaluate in this frame" : "Pause to evaluate";
  }
  debug.on("change", draw);
  draw();
  return { answers, box: h("footer.toolbar", {}, h("form.prompt", { onsubmit }, input)) };
}
