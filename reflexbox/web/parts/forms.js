import { fill, h } from "../core/dom.js";
import { action, button, dialog, warning } from "./widgets.js";

/** Asks in a dialog, and then runs `work()`. If that fails, the dialog stays with the reason and what was typed. */
export function ask(title, content, label, work, look = "primary") {
  const trouble = h("div");
  const close = () => trouble.closest("dialog")?.close();
  const onclick = action(async () => {
    if (!submit.form.reportValidity()) return;
    await work().then(close, (error) => fill(trouble, warning(error.message)));
  });
  const submit = button(label, { type: "submit", look, onclick });
  dialog(title, h("div.stack", {}, content, trouble), button("Cancel", { onclick: close }), submit);
}

export const numberInput = (value, attributes) => h("input", { type: "number", value, ...attributes });

export const option = (value, label, chosen) => h("option", { value, selected: value === chosen }, label);

/** `options` maps values to labels. */
export function select(options, attributes) {
  const rows = Object.entries(options).map(([value, label]) => option(value, label));
  return h("select", attributes, rows);
}

export function checkbox(label, checked = false) {
  const input = h("input", { type: "checkbox", checked });
  return { input, element: h("label.row", {}, input, label) };
}
