import { filesPanel } from "./files.js";
import { logsPanel } from "./logs.js";
import { settingsPanel } from "./settings.js";
import { shellPanel } from "./shell.js";

/**
 * A session's tabs, in order. A panel is `{id, title, icon, readsSandbox?, create(session, remember)}`.
 *
 * `create` returns `{element, show?(params)}`. `show` gets the parameters of the panel's address whenever it is
 * opened, and `remember(params)` writes them. A panel that `readsSandbox` is not made until that is awake.
 */
export const PANELS = [logsPanel, filesPanel, shellPanel, settingsPanel];
