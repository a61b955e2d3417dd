import { h } from "../core/dom.js";
import { action, button, iconButton } from "../parts/widgets.js";

/** The question box. What was typed stays until `ask(message)` has succeeded. */
export function composer({ ask, cancel }) {
  const input = h("textarea", {
    rows: 1,
    placeholder: "Ask about the app, or give a task",
    "aria-label": "Question for the agent",
    "data-key": "a",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      element.requestSubmit();
    },
  });
  const onsubmit = action(async () => {
    const message = input.value;
    if (!message.trim()) return;
    await ask(message);
    if (input.value === message) input.value = "";
  });
  const stop = button("Cancel", { symbol: "stop", hidden: true, onclick: action(cancel) });
  const send = iconButton("up", "Ask", { type: "submit" });
  send.classList.replace("quiet", "primary");
  const element = h("form.composer", { onsubmit, "data-needs": "control" }, input, stop, send);
  return {
    element,
    setBusy: (busy) => stop.toggleAttribute("hidden", !busy),
    propose(text) {
      input.value = text;
      input.focus();
    },
  };
}
