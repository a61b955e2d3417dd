import { fill, h } from "../core/dom.js";
import { group } from "../parts/blocks.js";
import { codeInput } from "../parts/forms.js";
import { variableTree } from "../parts/variables.js";
import { iconButton } from "../parts/widgets.js";

/** Expressions that are evaluated in the shown frame at every stop. This browser remembers them for the session. */
export function watchedView(debug) {
  const key = `reflexbox.watched.${debug.session.id}`;
  const [list, unfolded] = [h("div.variables"), new Set()];
  const input = codeInput({ "aria-label": "Watch a value", placeholder: "Add an expression" });
  let [expressions, drawing] = [JSON.parse(localStorage.getItem(key)) ?? [], 0];

  function keep(wanted) {
    expressions = [...new Set(wanted)];
    localStorage.setItem(key, JSON.stringify(expressions));
    draw();
  }

  async function draw() {
    const [{ frame }, mine, rows] = [debug, ++drawing, []];
    for (const expression of expressions) {
      const asking =
        frame &&
        debug.session.may("control") &&
        debug.session.call("debug_evaluate", { expression, callFrameId: frame.id });
      const found = asking
        ? await asking.catch((error) => ({ value: error.message }))
        : { value: "not paused" };
      const onclick = () => keep(expressions.filter((each) => each !== expression));
      const value = variableTree([debug.node({ ...found, name: expression })], unfolded);
      rows.push(
        h(
          "div.row",
          {},
          h("div.grow", {}, value),
          iconButton("close", `Stop watching ${expression}`, { onclick }),
        ),
      );
    }
    if (mine === drawing) fill(list, rows);
  }

  function onsubmit(event) {
    event.preventDefault();
    if (input.value.trim()) keep([...expressions, input.value.trim()]);
    input.value = "";
  }
  debug.on("frame", draw);
  draw();
  const element = group("Watched", null, list, h("form", { onsubmit }, input));
  element.dataset.needs = "control";
  return element;
}
