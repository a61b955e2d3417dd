import { changesPanel } from "./changes.js";
import { chatPanel } from "./chat.js";
import { crashesPanel } from "./crashes.js";
import { dataPanel } from "./data.js";
import { diagnosePanel } from "./diagnose.js";
import { filesPanel } from "./files.js";
import { logsPanel } from "./logs.js";
import { monitorPanel } from "./monitor.js";
import { reviewsPanel } from "./reviews.js";
import { settingsPanel } from "./settings.js";
import { shellPanel } from "./shell.js";

const crashed = ({ store, id }) => store.crashes[id];
const pending = ({ info }) => info.pending_changes;

/**
 * A session's tabs, in order, with the chat last. `key` opens one from the keyboard.
 *
 * `create(session, remember)` returns `{element, show?(params)}`. `show` gets the parameters of the panel's address
 * whenever it is opened, and `remember(params)` writes them. One that reads the `sandbox` is not made until that is awake.
 * `count(session)` is a number for its tab, and `needs` is the access without which it is hidden.
 */
export const PANELS = {
  logs: { title: "Logs", icon: "logs", key: 1, create: logsPanel, sandbox: true },
  files: { title: "Source", icon: "file", key: 2, create: filesPanel, sandbox: true },
  crashes: { title: "Crashes", icon: "bolt", key: 3, create: crashesPanel, sandbox: true, count: crashed },
  diagnose: { title: "Diagnose", icon: "flame", key: "g", create: diagnosePanel, needs: "control" },
  changes: { title: "Changes", icon: "diff", key: 4, create: changesPanel, sandbox: true, count: pending },
  data: { title: "Data", icon: "data", key: "d", create: dataPanel, sandbox: true },
  monitor: { title: "Monitor", icon: "pulse", key: 5, create: monitorPanel, sandbox: true },
  reviews: { title: "Reviews", icon: "review", key: 6, create: reviewsPanel },
  shell: { title: "Shell", icon: "shell", key: 7, create: shellPanel, needs: "control" },
  settings: { title: "Settings", icon: "settings", key: 8, create: settingsPanel },
  chat: { title: "Chat", icon: "chat", key: 9, create: chatPanel },
};
