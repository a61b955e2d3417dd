import { h } from "../core/dom.js";
import { badge } from "./widgets.js";

const SANDBOX = {
  new: ["No files yet", "plain"],
  starting: ["Starting", "busy"],
  stopped: ["Stopped", "plain"],
  failed: ["Failed", "bad"],
};
const APP = {
  idle: ["No app", "plain"],
  starting: ["Starting", "busy"],
  running: ["Running", "good"],
  paused: ["Paused", "busy"],
};

/** A session's state and its app's as one `[label, tone]`. A state that is not listed shows by its name. */
export function statusOf({ state, app }) {
  if (state !== "ready") return SANDBOX[state] ?? [state, "busy"];
  if (app.state !== "exited") return APP[app.state] ?? [app.state, "busy"];
  if (app.reason === "was stopped" || app.exit_code === null) return ["App stopped", "plain"];
  return app.exit_code === 0 ? ["Finished", "plain"] : [`Exited ${app.exit_code}`, "bad"];
}

export function status(info) {
  const [label, tone] = statusOf(info);
  return h(`span.status.${tone}`, {}, label);
}

export function verdict({ verdict: word, stale }) {
  const tone = { PROVEN: "good", "NOT FIXED": "bad" }[word] ?? "busy";
  return [badge(word, stale ? "plain" : tone), stale && badge("stale", "busy")];
}

export const commandOf = ({ app, launch }) => app.command ?? launch.command ?? launch.entry ?? "";
