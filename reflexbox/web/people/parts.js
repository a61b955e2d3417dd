// What the pages about people are built from.
import { fill, h } from "../core/dom.js";
import { codeInput, dialog, field } from "../parts/forms.js";
import { button, failure, loading } from "../parts/widgets.js";

/** `columns` maps each heading to a function from a row to its cell. */
export function table(columns, rows) {
  const cells = Object.entries(columns);
  const row = (each) =>
    h(
      "tr",
      {},
      cells.map(([name, cell]) => h("td", { "data-column": name }, cell(each))),
    );
  const head = h(
    "tr",
    {},
    cells.map(([name]) => h("th", { "data-column": name }, name)),
  );
  return h(
    "div.card.records",
    {},
    h("table.listing", {}, h("thead", {}, head), h("tbody", {}, rows.map(row))),
  );
}

/** Shows `draw(await read())`, again on each `refresh`. Only the latest reading counts. */
export function fetched(what, read, draw) {
  const element = h("div.stack", {}, loading(`Reading ${what}`));
  let latest;
  async function refresh() {
    const reading = read();
    latest = reading;
    const content = await reading.then(draw, (error) => failure(`Cannot read ${what}`, error));
    if (reading === latest) fill(element, content);
  }
  refresh();
  return { element, refresh };
}

export function showToken(title, token) {
  const box = codeInput({ value: token, readonly: true, onfocus: () => box.select() });
  const use = [
    "It is shown only now. To use it: ",
    h("code", {}, `reflexbox login ${location.origin} --token`),
  ];
  dialog(title, field("Token", box, use), button("Done", { type: "submit", look: "primary" }));
}
