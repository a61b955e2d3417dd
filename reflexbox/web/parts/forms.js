import { fill, h } from "../core/dom.js";
import { icon } from "./icons.js";
import { action, button, warning } from "./widgets.js";

/** Shows a modal dialog, and resolves to the value of the button that closed it. */
export function dialog(title, content, ...buttons) {
  const form = h("form", { method: "dialog" }, h("h2", {}, title), content, h("footer", {}, buttons));
  const element = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  element.showModal();
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      resolve(element.returnValue);
    };
  });
}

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

export function field(label, control, hint) {
  return h("div.field", {}, h("label", {}, h("span", {}, label), control), hint && h("small", {}, hint));
}

/** A text input for code and paths, which the browser must not correct. */
export function codeInput(attributes, tag = "input") {
  return h(`${tag}.code`, { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

export function searchBox(label, attributes) {
  const named = { type: "search", placeholder: label, "aria-label": label, "data-key": "/" };
  const input = h("input", { ...named, autocomplete: "off", spellcheck: "false", ...attributes });
  return { input, element: h("div.search", {}, icon("search"), input) };
}

/** One choice of a few, as radio buttons. `options` maps values to labels. */
export function segmented(label, options, onChange) {
  const name = `choice-${Math.random()}`;
  const radios = Object.keys(options).map((value, index) =>
    h("input", { type: "radio", name, value, checked: index === 0, onchange: () => onChange(value) }),
  );
  const labels = radios.map((radio) => h("label", {}, radio, h("span", {}, options[radio.value])));
  return {
    element: h("div.segmented", { role: "radiogroup", "aria-label": label }, labels),
    get value() {
      return radios.find((radio) => radio.checked).value;
    },
    set value(value) {
      (radios.find((radio) => radio.value === value) ?? radios[0]).checked = true;
    },
  };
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
