import { h } from "../core/dom.js";
import { button, dialog } from "./widgets.js";

const KEYS = {
  "/": "Search or filter",
  "1 … 9": "Open a session's panel",
  a: "Ask the agent",
  s: "All sessions",
  n: "New session",
  Esc: "Leave a text box",
  "?": "This list",
};

export function showKeys() {
  const rows = Object.entries(KEYS).map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)]);
  dialog("Keyboard", h("dl.keys", {}, rows), button("Close", { type: "submit" }));
}

/** A key presses or focuses the visible element whose `data-key` names it. */
export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range])")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const target = [...document.querySelectorAll("[data-key]")].find(
      (element) => element.dataset.key === event.key && element.checkVisibility({ visibilityProperty: true }),
    );
    if (!target) return;
    event.preventDefault();
    if (target.matches("input, textarea")) target.focus();
    else target.click();
  });
}
