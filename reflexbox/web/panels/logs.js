import { download } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { feed } from "../logs/feed.js";
import { LEVELS } from "../logs/line.js";
import { logSearch } from "../logs/search.js";
import { LogViewer, STEP } from "../logs/viewer.js";
import { codeInput, searchBox, segmented, select } from "../parts/forms.js";
import { action, button, failure, iconButton, loading, notice } from "../parts/widgets.js";

const TYPES = { all: "All", stdout: "Output", error: "Errors", system: "System" };

function stdinBox(session) {
  const input = codeInput({ "aria-label": "Input for the app" });
  const onsubmit = action(async () => {
    await session.post("/stdin", { text: `${input.value}\n` });
    input.value = "";
  });
  session.watch(() => {
    input.disabled = !session.alive;
    input.placeholder = session.alive ? "Send a line to stdin" : "The app is not running";
  });
  return h("form.prompt", { onsubmit, "data-needs": "control" }, input);
}

export function logsPanel(session, remember) {
  let viewer;
  let feeding;
  let shown;
  const [stage, cover, total] = [h("div.stage"), h("div.cover"), h("span.total")];
  const matches = logSearch(session);
  const types = segmented("Stream", TYPES, changed);
  const query = searchBox("Search the whole log", { oninput: changed, maxlength: 1000 });
  const regex = h("input", { type: "checkbox", "aria-label": "Regular expression", onchange: changed });
  const levels = { "": "Any level", warning: "Warnings and errors", error: "Errors only" };
  const level = select(levels, { "aria-label": "Level", onchange: changed });
  const saving = iconButton("download", "Download the log", {
    onclick: action(() =>
      download(`${session.path}/logs/download`, `${session.info.name}.log`, { type: types.value }),
    ),
  });
  const slider = h("input", { type: "range", "aria-label": "Place in the log", oninput: slide });
  const latest = button("Follow", { symbol: "down", hidden: true, onclick: follow });
  latest.classList.add("latest");

  function changed() {
    const params = {
      type: types.value === "all" ? null : types.value,
      query: query.input.value,
      regex: regex.checked || null,
      level: level.value,
    };
    remember(params);
    show(params);
  }

  function follow() {
    changed();
    viewer.follow();
  }

  function slide() {
    if (slider.value === slider.max) viewer.follow();
    else viewer.jump(slider.valueAsNumber, false);
  }

  function drawStatus() {
    const { oldest, newest, following, empty } = viewer;
    Object.assign(slider, { min: oldest, max: newest, hidden: !session.awake || newest < oldest + STEP });
    if (following || document.activeElement !== slider) slider.value = following ? newest : viewer.position;
    total.textContent = count(newest, "line") + (oldest > 1 ? `, kept from ${oldest.toLocaleString()}` : "");
    latest.hidden = following || !session.awake;
    const hint = viewer.type === "all" ? "What the app prints shows here." : "Other streams may have some.";
    fill(cover, empty && notice("logs", "No lines yet", hint));
  }

  function connect() {
    feeding?.abort();
    feeding = new AbortController();
    const onTrouble = (error) => viewer.empty && fill(cover, failure("Cannot read the log", error));
    feed(session, viewer, AbortSignal.any([feeding.signal, session.signal]), onTrouble);
  }

  function show({ type, query: text = "", regex: isRegex, line, level: least }) {
    level.value = least in levels ? least : "";
    types.value = type;
    query.input.value = text;
    regex.checked = Boolean(isRegex);
    const wanted = JSON.stringify([types.value, text, regex.checked, line, level.value]);
    if (wanted === shown) return;
    shown = wanted;
    if (viewer?.type !== types.value) {
      viewer = new LogViewer(session, types.value, drawStatus);
      fill(stage, viewer.element, fill(cover, loading("Reading the log")), latest, matches.element);
      if (session.awake) connect();
      else viewer.follow();
    }
    const words = regex.checked ? text : text.replace(/[^\w\s]/g, "\\$&");
    const ofLevel = level.value && {
      query: `^(?=.{0,200}?(?-i:${LEVELS[level.value]})).*?(?:${words}).*`,
      regex: true,
    };
    matches.search({ query: text, regex: regex.checked, type: types.value, ...ofLevel });
    viewer.element.inert = Boolean(text || level.value);
    if (/^[1-9]\d*$/.test(line)) viewer.jump(Number(line), true);
  }

  session.watchValue(
    () => session.awake,
    (awake) => (awake && viewer ? connect() : feeding?.abort()),
  );
  query.element.append(h("label.toggle", { title: "Regular expression" }, regex, h("span", {}, ".*")));
  const element = h(
    "div.logs",
    {},
    h("div.toolbar", {}, types.element, level, query.element, saving),
    stage,
    h("footer.toolbar", {}, stdinBox(session), slider, total),
  );
  return { element, show };
}
