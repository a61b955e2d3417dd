import { h } from "../core/dom.js";
import { clock, count } from "../core/format.js";
import { excerpt, fold, hint, place } from "../parts/blocks.js";
import { live } from "../parts/live.js";
import { known, variableTree } from "../parts/variables.js";
import { action, badge, button, notice } from "../parts/widgets.js";

const ORIGINS = {
  logged: "caught and logged",
  task: "in an unawaited task",
  rejection: "unhandled rejection",
};
const OPEN_FRAMES = 3;

const node = ({ children, ...variable }) => ({ ...variable, children: known(children, node) });

function frameCard(session, frame, key, open, unfolded) {
  const lines = frame.source.map(({ number, text }) => [number, text]);
  const where = frame.library
    ? h("code", {}, `${frame.file}:${frame.line}`)
    : place(session, frame.file, frame.line);
  const card = fold(
    key,
    open,
    [
      h("strong", {}, frame.function),
      h("span.grow", {}, frame.file && where),
      frame.library && badge("library"),
    ],
    lines.length > 0 && excerpt(lines, frame.line),
    frame.locals.length > 0 && h("div.variables", {}, variableTree(frame.locals.map(node), unfolded, [key])),
    !lines.length && !frame.locals.length && hint("No source or locals were captured here."),
  );
  return [card, frame.skipped > 0 && hint(`${count(frame.skipped, "frame")} left out`)];
}

function errorView(session, error, key, lead, unfolded) {
  const open = error.frames.filter((frame) => !frame.library).slice(0, OPEN_FRAMES);
  const told = !lead && error.message.length <= 200 && !error.message.includes("\n");
  return [
    !told && h("pre.output", {}, lead && h("strong", {}, `${lead} `), `${error.type}: ${error.message}`),
    error.frames.map((frame, n) => frameCard(session, frame, `${key}.${n}`, open.includes(frame), unfolded)),
    error.members.map((member, n) => errorView(session, member, `${key}.m${n}`, `Member ${n + 1}`, unfolded)),
    error.cause && errorView(session, error.cause, `${key}.cause`, "Caused by", unfolded),
  ];
}

/** The question names the crash only by number, since the app's own words must not pass for a person's. */
async function explain(session, { id }) {
  const from = location.hash;
  const mend = session.info.grants.includes("write") ? "fix it" : "propose a fix";
  const run = await session.post("/runs", { message: `Explain the cause of crash ${id}, and ${mend}.` });
  // Asking takes a checkpoint first. Whoever has moved on meanwhile stays where they went.
  if (location.hash === from) location.hash = session.link("chat", { conversation: run.conversation_id });
}

function crashView(session, crash, unfolded) {
  const facts = [
    ORIGINS[crash.origin] ?? crash.origin,
    crash.count > 1 ? `${count(crash.count, "time")}, last at ${clock(crash.last_at)}` : clock(crash.last_at),
    crash.start < session.info.app.starts && "not since the restart",
  ];
  const onclick = action(() => explain(session, crash));
  return h(
    "article.sheet",
    {},
    h(
      "header",
      {},
      h("div.grow", {}, h("h2", {}, crash.title), hint(facts.filter(Boolean).join(" · "))),
      button("Explain and fix", { "data-needs": "control", symbol: "spark", look: "primary", onclick }),
    ),
    errorView(session, crash.error, String(crash.id), "", unfolded),
  );
}

function create(session, remember) {
  const unfolded = new Set();
  let chosen = null;
  const entry = (each, shown) =>
    h(
      "a.entry.tall",
      { href: session.link("crashes", { id: each.id }), "aria-current": each.id === shown.id && "true" },
      h("span", {}, each.title),
      h("small", {}, [each.place, each.count > 1 && count(each.count, "time")].filter(Boolean).join(" · ")),
    );
  const { element, refresh } = live(session, {
    what: "the crashes",
    events: ["crash"],
    sandbox: true,
    async read() {
      const found = await session.call("get_crashes", { id: chosen });
      // A newer crash must not take the place of the one that is being read.
      if (found.crash && !chosen) remember({ id: found.crash.id });
      chosen ??= found.crash?.id;
      return { ...found, starts: session.info.app.starts };
    },
    draw({ crash, crashes }) {
      const advice = "An uncaught exception, a panic or a logged error shows here with its locals.";
      if (!crash) return notice("check", "No crashes", advice);
      const entries = crashes.map((each) => entry(each, crash));
      const list = h("nav.tree", { "aria-label": "All crashes" }, entries);
      return h("div.files", {}, list, crashView(session, crash, unfolded));
    },
  });
  session.watchValue((info) => info.app.starts, refresh);
  return {
    element,
    show({ id }) {
      chosen = Number.parseInt(id, 10) || null;
      refresh();
    },
  };
}

export const crashesPanel = {
  id: "crashes",
  title: "Crashes",
  icon: "bolt",
  readsSandbox: true,
  count: ({ store, id }) => store.crashes[id],
  create,
};
