import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { clock, count, date } from "../core/format.js";
import { sessionLink } from "../core/routes.js";
import { hint } from "../parts/blocks.js";
import { dialog } from "../parts/forms.js";
import { commandOf, status } from "../parts/status.js";
import { action, badge, button, controlButton, controlIcon, iconButton, warning } from "../parts/widgets.js";
import { shareDialog } from "../people/share.js";
import { approvalsBar } from "./approvals.js";

const NEWS_MS = 20_000;

const unapplied = (files) =>
  `Changes to ${count(files, "file")} were never applied. Only "reflexbox restore" can bring them back, for a limited time.`;

async function remove(session) {
  // The count is of the last look, so a sandbox that is awake is asked again.
  const found = session.awake && (await session.get("/changes").catch(() => null));
  const pending = found ? found.files.length + Object.keys(found.moved).length : session.info.pending_changes;
  const answer = await dialog(
    `Remove ${session.info.name}?`,
    [
      h("p", {}, "Its sandbox, logs and conversations are deleted for good."),
      pending > 0 && warning(unapplied(pending)),
    ],
    button("Keep it", { type: "submit" }),
    pending > 0 && button("See the changes", { type: "submit", value: "see" }),
    button(pending ? "Remove anyway" : "Remove", { type: "submit", look: "danger", value: "remove" }),
  );
  if (answer === "see") location.hash = session.link("changes");
  if (answer !== "remove") return;
  await request("DELETE", session.path);
  location.hash = "#/";
}

async function fork(session) {
  location.hash = sessionLink((await session.post("/fork", {})).id);
}

function story({ app }) {
  if (app.state === "exited") return app.reason;
  return app.state === "running" && `since ${clock(app.started_at)}`;
}

function expiry({ expires_at: at, pending_changes: files }) {
  if (!at) return null;
  const fate = `This session will be removed on ${date(at)}, unless it is used before then.`;
  return files ? warning(`${fate} ${unapplied(files)}`) : hint(fate);
}

/** By the flag that a terminal's user is told of: the words for its control, and where that is. */
const MENDS = [
  [/-e [A-Z]/, "Set the variable", "environment"],
  [/--service/, "Add a service", "plan-service"],
  [/--toolchain/, "Change the toolchain", "plan-toolchain"],
  [/--setup/, "Change the install", "plan-setup"],
  [/--package/, "Add a package", "plan-package"],
  [/not prepared/, "Change the steps", "plan-prepare"],
  [/--command/, "Change the start", "entry"],
];

function failedStart(session, trouble) {
  const [, label, focus] = MENDS.find(([sign]) => sign.test(trouble)) ?? [
    null,
    "See the plan",
    "plan-toolchain",
  ];
  const sentences = trouble.split(/(?<=\.) (?=[A-Z`-])/);
  const cause = sentences
    .filter((each, index) => !index || !/(^| )(-e|--\w+)|`reflexbox/.test(each))
    .join(" ");
  const mend = h("a.button", { href: session.link("settings", { focus }), "data-needs": "manage" }, label);
  return h("div.row.wrapping.mending", {}, warning(cause), mend);
}

function portLink({ port, preview }) {
  if (!preview) return badge(`port ${port}`);
  return h("a", { href: preview, target: "_blank", rel: "noopener noreferrer" }, `Preview :${port}`);
}

export function sessionHeader(session) {
  const control = (label, symbol, tool, args) =>
    controlButton(label, { symbol, onclick: action(() => session.call(tool, args)) });
  const start = control("Start", "play", "start_process", { wait: 0 });
  const restart = control("Restart", "restart", "restart_process", { wait: 0 });
  const stop = control("Stop", "stop", "stop_process");
  const halt = controlIcon("power", "Stop the session and keep its files", {
    onclick: action(() => session.post("/stop")),
  });
  const copy = iconButton("fork", "Fork the session", {
    "data-needs": "manage",
    onclick: action(() => fork(session)),
  });
  const discard = iconButton("trash", "Remove the session", {
    "data-needs": "manage",
    onclick: action(() => remove(session)),
  });
  const share = button("Share", {
    symbol: "person",
    "data-needs": "manage",
    onclick: action(() => shareDialog(session)),
  });
  const [title, state, facts] = [h("h1.clipped"), h("span", { role: "status" }), h("p.summary")];
  const trouble = h("div.trouble");

  let passing;
  session.on("progress", ({ message }) => {
    fill(facts, h("span", { title: message }, message));
    clearTimeout(passing);
    passing = setTimeout(() => session.info.state === "starting" || draw(session.info), NEWS_MS);
  });
  for (const kind of ["proof", "fix", "run"]) session.on(kind, () => draw(session.info));
  session.watch(draw);
  function draw(info) {
    document.title = `${info.name} · Reflexbox`;
    title.textContent = info.name;
    const toStop = { href: session.link("files"), title: "Show where it is paused" };
    fill(state, info.app.state === "paused" ? h("a", toStop, status(info)) : status(info));
    fill(
      facts,
      commandOf(info) && h("code", { title: commandOf(info) }, commandOf(info)),
      story(info) && h("span", {}, story(info)),
      info.ports.map(portLink),
      info.access !== "own" && badge(`${info.owner}'s · you may ${info.access}`, "busy"),
      info.grants.map((grant) => badge(grant)),
      info.runtime === "local" && badge("no isolation", "busy"),
    );
    fill(
      trouble,
      info.error && warning(info.error),
      info.app.trouble && failedStart(session, info.app.trouble),
      expiry(info),
    );
    start.hidden = session.alive;
    start.disabled = !(info.launch.entry || info.launch.command);
    restart.hidden = stop.hidden = !session.alive;
    halt.disabled = info.state === "stopped";
  }
  return h(
    "header.session-header",
    {},
    h("div.row", {}, title, state),
    facts,
    h("div.row.controls", {}, start, restart, stop, share, copy, halt, discard),
    trouble,
    approvalsBar(session),
  );
}
