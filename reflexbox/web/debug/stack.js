import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { group } from "../parts/blocks.js";
import { option } from "../parts/forms.js";
import { report } from "../parts/widgets.js";

/** The stack of the stopped thread, or of another. Library frames show when asked for. */
export function stackView(debug) {
  const list = h("div");
  const threads = h("select", { "aria-label": "Thread", onchange: () => read(Number(threads.value)) });
  const element = group("Stack", threads, list);
  let [stop, frames, libraries] = [null, [], false];

  function frameRow(frame) {
    const where = frame.file && `${frame.file.split("/").at(-1)}:${frame.line}`;
    const attributes = {
      type: "button",
      title: frame.file,
      "aria-current": frame.id === debug.frame?.id && "true",
    };
    return h(
      frame.library ? "button.entry.library" : "button.entry",
      { ...attributes, onclick: () => debug.focus(frame) },
      h("span.grow", {}, frame.name),
      h("small", {}, where),
    );
  }

  function draw() {
    const focused = list.contains(document.activeElement);
    const shown = frames.filter((frame) => libraries || !frame.library || frame.id === debug.frame?.id);
    const onclick = () => {
      libraries = true;
      draw();
    };
    const left = frames.length - shown.length;
    const more =
      left > 0 && h("button.entry.library", { type: "button", onclick }, count(left, "library frame"));
    fill(list, shown.map(frameRow), more);
    if (focused) list.querySelector("[aria-current]")?.focus();
  }

  async function read(threadId) {
    const asked = stop;
    const stack = await debug.session.call("debug_get_call_stack", { threadId }).catch((error) => {
      // Nobody asked for the list of threads, and another client may just have moved the app on.
      if (asked === stop && threadId !== undefined) report(error);
    });
    if (!stack || asked !== stop) return;
    const options = stack.threads.map(({ id, name, place }) =>
      option(id, place ? `${name} at ${place}` : name, stack.thread),
    );
    fill(threads, options).hidden = stack.threads.length < 2;
    if (threadId === undefined) return;
    frames = stack.frames;
    debug.focus(frames.find((frame) => !frame.library) ?? frames[0] ?? null);
  }

  debug.on("frame", () => {
    if (debug.state.stop?.number !== stop?.number) {
      stop = debug.state.stop;
      [frames, libraries, element.hidden] = [stop?.frames ?? [], false, !stop];
      // Someone who steps quickly has moved on before the threads could be listed.
      const settled = stop;
      if (stop) setTimeout(() => settled === stop && !debug.moving && read(), 300);
    }
    draw();
  });
  threads.hidden = element.hidden = true;
  return element;
}
