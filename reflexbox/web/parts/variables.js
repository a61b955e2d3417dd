import { fill, h } from "../core/dom.js";
import { hint } from "./blocks.js";
import { icon } from "./icons.js";
import { action, warning } from "./widgets.js";

const SHORT_VALUE = 140;

/**
 * A tree of `{name, value, type?, changed?, children?}`. `children(start)` resolves to `{variables, total}`, and
 * is called when a variable is first unfolded. `unfolded` remembers paths, so a later tree opens alike.
 */
export function variableTree(variables, unfolded = new Set(), above = []) {
  return variables.map(({ name, value, type, changed, children }) => {
    const label = [h("span.name", {}, name), h(changed ? "span.value.changed" : "span.value", {}, value)];
    if (!children && value.length <= SHORT_VALUE) return h("div.variable", { title: type }, label);
    const path = [...above, name];
    const key = JSON.stringify(path);
    const ontoggle = () => {
      unfolded[element.open ? "add" : "delete"](key);
      if (!element.open || element.childElementCount > 1) return;
      element.append(children ? paged(children, unfolded, path) : h("pre.variables", {}, value));
    };
    const summary = h("summary.variable.clipped", { title: type }, icon("chevron"), label);
    const element = h("details", { open: unfolded.has(key), ontoggle }, summary);
    return element;
  });
}

/** The variables that `read(start)` gives, a page at a time. */
export function paged(read, unfolded, path = []) {
  const element = h("div.variables");
  async function add(start) {
    const { variables, total } = await read(start);
    const next = start + variables.length;
    element.querySelector(":scope > .more")?.remove();
    element.append(...variableTree(variables, unfolded, path));
    if (!total) fill(element, hint("Empty"));
    if (next < total && variables.length) {
      const onclick = action(() => add(next));
      element.append(h("button.more", { type: "button", onclick }, `${total - next} more`));
    }
  }
  add(0).catch((error) => fill(element, warning(error.message)));
  return element;
}

/** `children` for variables that are at hand. */
export function known(items, asVariable) {
  if (!items.length) return null;
  return async (start) => ({
    variables: items.slice(start, start + 100).map(asVariable),
    total: items.length,
  });
}

/** A variable that came whole, as a crash's and a diagnosis's do. */
export const captured = ({ children, ...variable }) => ({ ...variable, children: known(children, captured) });
