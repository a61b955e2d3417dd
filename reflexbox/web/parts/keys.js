import { h } from "../core/dom.js";
import { dialog } from "./forms.js";
import { button } from "./widgets.js";

const KEYS = {
  "/": "Search or filter",
  "1 … 9": "Open a session's panel",
  "g, d": "Open Diagnose, or Data",
  a: "Ask the agent",
  "c, F8": "Debugger: continue",
  "p, F8": "Debugger: pause",
  "o, F10": "Debugger: step over",
  "i, F11": "Debugger: step into",
  "u, ⇧F11": "Debugger: step out",
  "b, F9": "Debugger: add a breakpoint",
  e: "Debugger: evaluate",
  s: "All sessions",
  n: "New session",
  Esc: "Leave a text box",
  "?": "This list",
};

export function showKeys() {
  const rows = Object.entries(KEYS).map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)]);
  dialog("Keyboard", h("dl.keys", {}, rows), button("Close", { type: "submit" }));
}

/** A key presses or focuses the visible element whose `data-key` lists it. Function keys work while typing too. */
export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const isFunctionKey = /^F\d/.test(event.key);
    const key = isFunctionKey && event.shiftKey ? `Shift+${event.key}` : event.key;
    if (
      !isFunctionKey &&
      event.target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range])")
    ) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const target = [...document.querySelectorAll("[data-key]")].find(
      (element) =>
        element.dataset.key.split(" ").includes(key) && element.checkVisibility({ visibilityProperty: true }),
    );
    if (!target) return;
    event.preventDefault();
    if (target.matches("input, textarea")) target.focus();
    else target.click();
  });
}
