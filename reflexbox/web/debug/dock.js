import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { hint } from "../parts/blocks.js";
import { action, button, controlButton, controlIcon, warning } from "../parts/widgets.js";
import { breakpointList } from "./breakpoints.js";
import { stackView } from "./stack.js";
import { traceView } from "./trace.js";
import { evaluator, variablesView } from "./values.js";
import { watchedView } from "./watched.js";

const MOVES = [
  ["debug_resume", "Continue", "play", "c F8"],
  ["debug_pause", "Pause", "pause", "p F8"],
  ["debug_step_over", "Step over", "over", "o F10"],
  ["debug_step_into", "Step into", "into", "i F11"],
  ["debug_step_out", "Step out", "out", "u Shift+F11"],
];

function story({ state: { stop, waiting }, session }) {
  if (!stop) return session.alive ? "Running" : "The app is not running";
  const frame = stop.frames.find(({ id }) => id === stop.frame);
  const others = waiting ? `; ${count(waiting, "more process", "more processes")} stopped` : "";
  return `Paused (${stop.reason})${frame ? ` in ${frame.name}` : ""}${others}`;
}

function offer(session) {
  const onclick = action(async () => {
    await session.change({ grants: [...session.info.grants, "debug"] });
    if (session.alive) await session.call("restart_process", { wait: 0 });
  });
  const text = hint(
    "Breakpoints and stepping need the debug grant. A running app restarts under the debugger.",
  );
  return h(
    "footer.toolbar.offer",
    { "data-needs": "manage" },
    text,
    button("Grant debug", { symbol: "bug", onclick }),
  );
}

/** The debugger's controls and views, under the source. `here()` gives the `{path, line}` that is open. */
export function debugDock(debug, here) {
  const { session } = debug;
  const moves = MOVES.map(([tool, label, symbol, keys]) =>
    controlIcon(symbol, label, {
      title: `${label} (${keys.replace(" ", " or ")})`,
      "data-key": keys,
      onclick: action(() => debug.move(tool)),
    }),
  );
  const [resume, pause] = moves;
  const [state, trouble] = [h("span.grow.story.clipped", { role: "status" }), h("div")];
  const [trace, evaluate] = [traceView(session), evaluator(debug)];
  evaluate.box.dataset.needs = "control";
  const onclick = () => trace.begin(here()?.path);
  const dock = h(
    "section.dock",
    { "aria-label": "Debugger" },
    h(
      "header.toolbar",
      {},
      moves,
      state,
      controlButton("Trace", { symbol: "trace", look: "quiet", onclick }),
    ),
    h("div.side", {}, stackView(debug), breakpointList(debug, here)),
    h("div.values", {}, trouble, trace.element, variablesView(debug), watchedView(debug), evaluate.answers),
    evaluate.box,
  );
  const refusal = offer(session);

  function draw() {
    const { stop } = debug.state;
    [dock.hidden, refusal.hidden] = [!debug.granted, debug.granted];
    dock.classList.toggle("paused", Boolean(stop));
    for (const move of moves) move.disabled = move === pause ? !session.alive : !stop;
    [resume.hidden, pause.hidden] = [!stop, Boolean(stop)];
    state.textContent = story(debug);
    fill(trouble, [stop?.exception, stop?.trouble, debug.state.trouble].filter(Boolean).map(warning));
  }
  debug.on("change", draw);
  session.watch(draw);
  return [dock, refusal];
}
