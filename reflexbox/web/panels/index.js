import { changesPanel } from "./changes.js";
import { crashesPanel } from "./crashes.js";
import { dataPanel } from "./data.js";
import { diagnosePanel } from "./diagnose.js";
import { filesPanel } from "./files.js";
import { logsPanel } from "./logs.js";
import { monitorPanel } from "./monitor.js";
import { reviewsPanel } from "./reviews.js";
import { settingsPanel } from "./settings.js";
import { shellPanel } from "./shell.js";

/**
 * A session's tabs, in order. A panel is `{id, title, icon, needs?, readsSandbox?, count?, create(session, remember)}`.
 *
 * `create` returns `{element, show?(params)}`. `show` gets the parameters of the panel's address whenever it is
 * opened, and `remember(params)` writes them. A panel that `readsSandbox` is not made until that is awake.
 * `count(session)` is a number for its tab, and `needs` is the access without which it is hidden.
 */
export const PANELS = [
  logsPanel,
  filesPanel,
  crashesPanel,
  diagnosePanel,
  changesPanel,
  dataPanel,
  monitorPanel,
  reviewsPanel,
  shellPanel,
  settingsPanel,
];
