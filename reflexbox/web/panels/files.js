import { h } from "../core/dom.js";
import { attachGutter } from "../debug/breakpoints.js";
import { Debugger } from "../debug/debugger.js";
import { debugDock } from "../debug/dock.js";
import { sourceView } from "../files/source.js";
import { fileTree } from "../files/tree.js";
import { paneEdge } from "../parts/panes.js";
import { placeLink } from "../parts/places.js";

export function filesPanel(session, remember) {
  const [tree, source, debug] = [fileTree(session), sourceView(session), new Debugger(session)];
  let place;
  let linked = false;

  function refresh() {
    if (!session.awake) return;
    tree.refresh();
    if (place) source.open(place.path, place.line, true);
  }

  function open(wanted) {
    const sameFile = wanted.path === place?.path;
    place = wanted;
    if (!sameFile) tree.select(place.path);
    source.open(place.path, place.line, false);
  }

  function showFrame() {
    const { file, line } = debug.frame ?? {};
    if (!file || !placeLink(session, file, line)) return false;
    remember({ path: file, line });
    open({ path: file, line });
    return true;
  }

  function show({ path, line }) {
    // A link to a line outranks the stop that the app was already in when the panel was made.
    linked = Boolean(path) && !place && session.info.app.state === "paused";
    if (!path && showFrame()) return;
    const { entry } = session.info.launch;
    const wanted = { path: path ?? (/\.\w+$/.test(entry) && entry), line: Number.parseInt(line, 10) || 0 };
    if (JSON.stringify(wanted) === JSON.stringify(place)) return refresh();
    if (!wanted.path) return session.awake && tree.refresh();
    open(wanted);
  }

  debug.on("frame", () => {
    if (!linked) showFrame();
    linked = false;
  });
  attachGutter(debug, source);
  // Files change when the agent uses a tool, and when a start brings in edits from the user's machine.
  const changed = () => tree.element.checkVisibility({ visibilityProperty: true }) && refresh();
  session.on("run.item", (item) => item.kind === "result" && changed());
  session.on("rollback", changed);
  session.watchValue((info) => [info.app.starts, info.pending_changes], changed);
  const dock = debugDock(debug, () => place);
  const element = h("div.files.browsing", {}, tree.element, source.element, dock);
  element.append(paneEdge("tree", "the list of files", element, tree.element, "left"));
  dock[0].after(paneEdge("dock", "the debugger", element, dock[0], "bottom"));
  return { element, show };
}
