import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { badge } from "../parts/widgets.js";

function what({ name, before, after }) {
  if (name.endsWith("(schema)")) return badge("changed", "busy");
  if (before === null) return badge(`created, ${count(after, "row")}`, "good");
  if (after === null) return badge(`dropped, ${count(before, "row")}`, "bad");
  if (before === after) return badge("edited", "busy");
  return badge(
    `${after > before ? "+" : "−"}${count(Math.abs(after - before), "row")}`,
    after > before ? "good" : "bad",
  );
}

export const tableChanges = (tables) =>
  h(
    "div.card.deeds",
    {},
    tables.map((each) =>
      h("div.item", {}, h("small", {}, each.service), h("code.grow.clipped", {}, each.name), what(each)),
    ),
  );
