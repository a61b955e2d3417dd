import { h } from "../core/dom.js";
import { codeInput } from "../parts/forms.js";
import { action, button, tell } from "../parts/widgets.js";

/** A text box in place of the source. Saving is refused if someone else has changed the file meanwhile. */
export function fileEditor(session, { path, lines }, onClose) {
  const old = lines.map((pieces) => pieces.map(([, text]) => text).join("")).join("\n");
  const text = codeInput({ "aria-label": `The text of ${path}`, wrap: "off" }, "textarea");
  text.value = old;
  const onsubmit = action(async () => {
    if (text.value !== old) {
      const content = text.value;
      await (old
        ? session.call("edit_file", { path, old_string: old, new_string: content })
        : session.call("write_file", { path, content }));
      tell(`Saved in the sandbox.${session.alive ? " Restart the app to run it." : ""}`);
    }
    onClose();
  });
  const tools = [
    h("span.grow.hint", {}, "Your own file changes only when you apply."),
    button("Cancel", { onclick: onClose }),
    button("Save", { type: "submit", look: "primary" }),
  ];
  const form = h("form.editor", { onsubmit }, text, h("footer.toolbar", {}, tools));
  text.onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  requestAnimationFrame(() => {
    text.setSelectionRange(0, 0);
    text.focus();
  });
  return form;
}
