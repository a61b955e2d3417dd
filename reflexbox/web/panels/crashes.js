import { askForFix } from "../changes/fixes.js";
import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { clock, count, dotted } from "../core/format.js";
import { watchFor } from "../monitor/watches.js";
import { ESCAPES } from "../parts/ansi.js";
import { excerpt, fold, hint, place } from "../parts/blocks.js";
import { ask } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { captured, variableTree } from "../parts/variables.js";
import { action, badge, button, controlButton, notice } from "../parts/widgets.js";

const ORIGINS = {
  logged: "caught by the app",
  task: "in an unawaited task",
  rejection: "unhandled rejection",
};
const OPEN_FRAMES = 3;
const REQUEST = /\b(GET|POST|PUT|PATCH|DELETE) \/\S{0,300}/;
const FAILED_REQUEST =
  "(GET|POST|PUT|PATCH|DELETE) /\\S*(.{0,20}HTTP/\\S+)?.{0,12}\\s(\\e\\[\\d+m)?5\\d\\d\\b";
const REQUEST_SECONDS = 2;

function frameCard(session, frame, key, open, unfolded) {
  const lines = frame.source.map(({ number, text }) => [number, text]);
  const card = fold(
    key,
    open,
    [
      h("strong", {}, frame.function),
      h("span.grow", {}, frame.file && place(session, frame.file, frame.line)),
      frame.library && badge("library"),
    ],
    lines.length > 0 && excerpt(lines, frame.line),
    frame.locals.length > 0 &&
      h("div.variables", {}, variableTree(frame.locals.map(captured), unfolded, [key])),
    !lines.length && !frame.locals.length && hint("No source or locals were captured here."),
  );
  return [card, frame.skipped > 0 && hint(`${count(frame.skipped, "frame")} left out`)];
}

/** Each of the project's frames alone, and library frames that follow each other together. */
function inRuns(frames) {
  const runs = [];
  for (const frame of frames) {
    if (frame.library && runs.at(-1)?.[0].library) runs.at(-1).push(frame);
    else runs.push([frame]);
  }
  return runs;
}

/** The request that a server logged as failed when the crash last happened. */
function requestOf(crash, failed) {
  const near = failed.filter(({ time }) => Math.abs(time - crash.last_at) < REQUEST_SECONDS);
  const [nearest] = near.toSorted(
    (a, b) => Math.abs(a.time - crash.last_at) - Math.abs(b.time - crash.last_at),
  );
  return nearest?.text.replace(ESCAPES, "").match(REQUEST)?.[0];
}

function errorView(session, error, key, lead, unfolded) {
  const open = error.frames.filter((frame) => !frame.library).slice(0, OPEN_FRAMES);
  const told = !lead && error.message.length <= 200 && !error.message.includes("\n");
  return [
    !told && h("pre.output", {}, lead && h("strong", {}, `${lead} `), `${error.type}: ${error.message}`),
    inRuns(error.frames).map((frames) => {
      const keyOf = (frame) => `${key}.${error.frames.indexOf(frame)}`;
      const cards = frames.map((frame) =>
        frameCard(session, frame, keyOf(frame), open.includes(frame), unfolded),
      );
      if (frames.length === 1) return cards;
      const summary = [
        h("span.grow.hint", {}, `${count(frames.length, "library frame")}, from ${frames[0].function}`),
      ];
      return fold(`${keyOf(frames[0])} run`, false, summary, h("div.stack", {}, cards));
    }),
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

function watchForNew(session) {
  const text = hint(
    "The agent looks into each crash that has not happened before, and spends at most $2 in all.",
  );
  const subject = { crash: true, only_new: true };
  ask("Watch for new crashes?", text, "Watch", () => watchFor(session, subject, "Watching. "));
}

function crashView(session, crash, unfolded) {
  const facts = dotted(
    ORIGINS[crash.origin] ?? crash.origin,
    crash.count > 1 ? `${count(crash.count, "time")}, last at ${clock(crash.last_at)}` : clock(crash.last_at),
    crash.start < session.info.app.starts && "not since the restart",
  );
  const onclick = action(() => explain(session, crash));
  const resolve = action(() =>
    request("PUT", `${session.path}/resolved-crashes/${crash.id}`, {
      json: { up_to: crash.resolved ? null : crash.last_at },
    }),
  );
  return h(
    "article.sheet",
    {},
    h(
      "header",
      {},
      h("div.grow", {}, h("h2", {}, crash.title), crash.request && h("code", {}, crash.request), hint(facts)),
      h(
        "div.row.wrapping",
        { "data-needs": "control" },
        button(crash.resolved ? "Reopen" : "Resolve", {
          symbol: crash.resolved ? "undo" : "check",
          onclick: resolve,
        }),
        button("Fix with proof", { onclick: () => askForFix(session, crash.id) }),
        button("Explain and fix", { symbol: "spark", look: "primary", onclick }),
      ),
    ),
    errorView(session, crash.error, String(crash.id), "", unfolded),
  );
}

export function crashesPanel(session, remember) {
  const unfolded = new Set();
  let chosen = null;
  const entry = (each, shown) =>
    h(
      "a.entry.tall",
      { href: session.link("crashes", { id: each.id }), "aria-current": each.id === shown.id && "true" },
      h("span", {}, each.title),
      each.request && h("small", {}, each.request),
      h("small", {}, dotted(each.place, each.count > 1 && count(each.count, "time"))),
    );
  const watching = () =>
    controlButton("Watch for new ones", {
      symbol: "eye",
      look: "quiet",
      onclick: () => watchForNew(session),
    });
  const { element, refresh } = live(session, {
    what: "the crashes",
    events: ["crash", "resolved"],
    sandbox: true,
    async read() {
      const found = await session.call("get_crashes", { id: chosen });
      // A newer crash must not take the place of the one that is being read.
      if (found.crash && !chosen) remember({ id: found.crash.id });
      chosen ??= found.crash?.id;
      if (!found.crash) return found;
      const [resolved, failed] = await Promise.all([
        session.get("/resolved-crashes"),
        session.get("/logs/search", { query: FAILED_REQUEST, regex: true }),
      ]);
      const told = (each) => ({
        ...each,
        request: requestOf(each, failed.lines),
        resolved: each.last_at <= resolved[each.id],
      });
      return { crash: told(found.crash), crashes: found.crashes.map(told), starts: session.info.app.starts };
    },
    draw({ crash, crashes }) {
      const advice = "An uncaught exception, a panic or a logged error shows here with its locals.";
      if (!crash) return notice("check", "No crashes", advice, watching());
      const [open, resolved] = [false, true].map((wanted) =>
        crashes.filter((each) => each.resolved === wanted).map((each) => entry(each, crash)),
      );
      const list = h(
        "nav.tree",
        { "aria-label": "All crashes" },
        open.length ? open : hint("All are resolved."),
        resolved.length > 0 &&
          h("section.resolved", { "aria-label": "Resolved" }, hint("Resolved"), resolved),
        watching(),
      );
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
