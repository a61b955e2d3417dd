import { fill, h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { amount, ceiling, followSamples, METRICS, peak } from "../core/samples.js";
import { watchList } from "../monitor/watches.js";
import { group, hint } from "../parts/blocks.js";
import { chart } from "../parts/charts.js";
import { live } from "../parts/live.js";
import { known, variableTree } from "../parts/variables.js";

const PREVIEW_CHARACTERS = 120;

function gauges(session) {
  const span = h("small");
  const element = h("div", {}, hint("A sample is taken every two seconds while the app runs."));
  const histories = followSamples(session.signal, (id) => {
    if (id !== session.id) return;
    const samples = histories.get(id);
    const figures = Object.entries(METRICS).map(([metric, { title }]) =>
      h(
        "figure.card.gauge",
        { "aria-label": title },
        h("figcaption", {}, title, h("span", {}, `peak ${amount(metric, peak(samples, metric))}`)),
        h("strong", {}, amount(metric, samples.at(-1)[metric])),
        chart(samples, metric, ceiling(samples, metric)),
      ),
    );
    fill(element, h("div.gauges", {}, figures));
    span.textContent = `${clock(samples[0].time)} to ${clock(samples.at(-1).time)}`;
  });
  return group("Metrics", span, element);
}

function node([name, value]) {
  const text = JSON.stringify(value);
  const children = known(value instanceof Object ? Object.entries(value) : [], node);
  const cut = children && text.length > PREVIEW_CHARACTERS;
  return { name, value: cut ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text, children };
}

function injectedState(session) {
  const unfolded = new Set();
  const granted = (info) => info.grants.includes("inject");
  const view = live(session, {
    what: "the app's state",
    events: ["state"],
    sandbox: true,
    read: async () => (granted(session.info) ? (await session.call("get_injected_state")).state : false),
    draw(state) {
      const how = [
        h("code", {}, "process.reflexive.setState"),
        " or ",
        h("code", {}, "sys.reflexive.set_state"),
      ];
      if (!state) return hint("With the inject grant, this shows what the app publishes through ", how, ".");
      const rows = variableTree(Object.entries(state).map(node), unfolded);
      return rows.length
        ? h("div.card.variables", {}, rows)
        : hint("The app has published nothing with ", how, ".");
    },
  });
  session.watchValue((info) => [granted(info), info.app.starts], view.refresh);
  return view;
}

export function monitorPanel(session) {
  const state = injectedState(session);
  const parts = [gauges(session), watchList(session), group("App state", null, state.element)];
  return { element: h("div.sheet", {}, parts), show: state.refresh };
}
