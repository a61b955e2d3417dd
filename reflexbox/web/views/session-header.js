import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { commandOf, status } from "../parts/status.js";
import { action, badge, button, dialog, iconButton, warning } from "../parts/widgets.js";

async function remove(session) {
  const answer = await dialog(
    `Remove ${session.info.name}?`,
    h("p", {}, "Its sandbox, logs, conversations and every edit made in it are deleted for good."),
    button("Keep it", { type: "submit" }),
    button("Remove", { type: "submit", look: "danger", value: "remove" }),
  );
  if (answer !== "remove") return;
  await request("DELETE", session.path);
  location.hash = "#/";
}

function story({ app }) {
  if (app.state === "exited") return app.reason;
  return app.state === "running" && `since ${clock(app.started_at)}`;
}

function portLink({ port, preview }) {
  if (!preview) return badge(`port ${port}`);
  return h("a", { href: preview, target: "_blank", rel: "noopener noreferrer" }, `Preview :${port}`);
}

export function sessionHeader(session) {
  const control = (label, symbol, tool, args) =>
    button(label, { symbol, onclick: action(() => session.call(tool, args)) });
  const start = control("Start", "play", "start_process", { wait: 0 });
  const restart = control("Restart", "restart", "restart_process", { wait: 0 });
  const stop = control("Stop", "stop", "stop_process");
  const halt = iconButton("power", "Stop the session and keep its files", {
    onclick: action(() => session.post("/stop")),
  });
  const discard = iconButton("trash", "Remove the session", { onclick: action(() => remove(session)) });
  const [title, state, facts] = [h("h1"), h("span", { role: "status" }), h("p.summary")];
  const trouble = h("div.trouble");

  session.on("progress", ({ message }) => fill(facts, h("span", {}, message)));
  session.watch((info) => {
    document.title = `${info.name} · Reflexbox`;
    title.textContent = info.name;
    fill(state, status(info));
    fill(
      facts,
      commandOf(info) && h("code", { title: commandOf(info) }, commandOf(info)),
      story(info) && h("span", {}, story(info)),
      info.ports.map(portLink),
      info.grants.map((grant) => badge(grant)),
      info.runtime === "local" && badge("no isolation", "busy"),
    );
    fill(trouble, info.error && warning(info.error));
    start.hidden = session.alive;
    start.disabled = !(info.launch.entry || info.launch.command);
    restart.hidden = stop.hidden = !session.alive;
    halt.disabled = info.state === "stopped";
  });
  return h(
    "header.session-header",
    {},
    h("div.row", {}, title, state),
    facts,
    h("div.row.controls", {}, start, restart, stop, halt, discard),
    trouble,
  );
}
