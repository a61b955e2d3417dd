import { h } from "../core/dom.js";
import { sourceView } from "../files/source.js";
import { fileTree } from "../files/tree.js";

function create(session) {
  const [tree, source] = [fileTree(session), sourceView(session)];
  let place;

  function refresh() {
    if (!session.awake) return;
    tree.refresh();
    if (place) source.open(place.path, place.line, true);
  }

  function show({ path, line }) {
    const { entry } = session.info.launch;
    const wanted = { path: path ?? (/\.\w+$/.test(entry) && entry), line: Number.parseInt(line, 10) || 0 };
    if (JSON.stringify(wanted) === JSON.stringify(place)) return refresh();
    if (!wanted.path) return session.awake && tree.refresh();
    place = wanted;
    tree.select(place.path);
    source.open(place.path, place.line, false);
  }

  // Files change when the agent uses a tool, and when a start brings in edits from the user's machine.
  const changed = () => tree.element.checkVisibility({ visibilityProperty: true }) && refresh();
  session.on("run.item", (item) => item.kind === "result" && changed());
  session.watchValue((info) => info.app.starts, changed);
  return { element: h("div.files", {}, tree.element, source.element), show };
}

export const filesPanel = { id: "files", title: "Files", icon: "file", readsSandbox: true, create };
