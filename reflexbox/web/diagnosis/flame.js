import { fill, h } from "../core/dom.js";
import { dotted } from "../core/format.js";
import { hint } from "../parts/blocks.js";
import { isInProject, placeLink } from "../parts/places.js";
import { button } from "../parts/widgets.js";

const NARROWEST = 0.004;

/** Stacks merged from the outermost frame in. A run of library frames is one step, named by its first. */
function merged(session, stacks) {
  const root = { name: "All", weight: 0, waiting: 0, children: new Map() };
  for (const { frames, weight, waiting } of stacks) {
    const path = [root];
    for (const frame of frames.toReversed()) {
      const href = isInProject(frame.file) && placeLink(session, frame.file, frame.line);
      if (!href && !path.at(-1).href) continue;
      const [{ children }, name] = [path.at(-1), frame.function || (href ? "" : "(anonymous)")];
      const key = href ? `${name} ${href}` : name;
      const place = href && `${frame.file.split("/").at(-1)}:${frame.line}`;
      if (!children.has(key))
        children.set(key, { name, href, place, weight: 0, waiting: 0, children: new Map() });
      path.push(children.get(key));
    }
    for (const node of path.length > 1 ? path : []) {
      node.weight += weight;
      node.waiting += waiting ?? 0;
    }
  }
  return root;
}

/** `stacks` are `{frames, weight, waiting?}`, innermost frame first. `amount(weight)` words a weight. */
export function flameGraph(session, stacks, amount, legend) {
  const [root, element] = [merged(session, stacks), h("div.stack")];
  function bar(node, top, parent) {
    const waits = node.waiting > node.weight / 2;
    const title = dotted(node.name, node.place, amount(node.weight), waits && "mostly waiting");
    const label = h(
      node.href ? "a.bar.clipped" : "span.bar.clipped",
      { href: node.href, title, "data-waiting": waits },
      node.name,
      " ",
      h("small", {}, node.place, " ", amount(node.weight)),
    );
    label.onclick = (event) => {
      if (node.href && !event.shiftKey) return;
      event.preventDefault();
      draw(node);
    };
    const wide = [...node.children.values()].filter(({ weight }) => weight > top.weight * NARROWEST);
    const below = wide.sort((a, b) => b.weight - a.weight).map((child) => bar(child, top, node));
    const column = h("div.flame", {}, label, h("div.callees", {}, below));
    column.style.width = `${(100 * node.weight) / parent.weight}%`;
    return column;
  }
  function draw(top) {
    const back =
      top !== root && button("Show all", { symbol: "undo", look: "quiet", onclick: () => draw(root) });
    fill(
      element,
      bar(top, top, top),
      h("div.row", {}, hint(`${legend} A bar opens its line; with Shift, it fills the graph.`), back),
    );
  }
  draw(root);
  return root.weight > 0 && element;
}
