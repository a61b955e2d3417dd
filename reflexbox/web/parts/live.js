import { fill, h } from "../core/dom.js";
import { button, failure, loading } from "./widgets.js";

/**
 * Shows `draw(await read())`, and reads again after each of the session's `events`. One reading is in flight at
 * a time, and a reply like the last one leaves the page as it is. With `sandbox`, nothing is read while the
 * sandbox sleeps or the element is out of sight, so the panel's `show` must call `refresh`.
 */
export function live(session, { what, events, read, draw, sandbox = false }) {
  const element = h("div.live", {}, loading(`Reading ${what}`));
  let [reading, due, drawn] = [false, false, null];
  const wanted = () => !sandbox || (session.awake && element.checkVisibility({ visibilityProperty: true }));

  async function refresh() {
    due = true;
    if (reading) return;
    reading = true;
    await null; // a panel is put in sight just after it is told to show
    while (due && wanted() && !session.signal.aborted) {
      due = false;
      try {
        const value = await read();
        if (JSON.stringify(value) !== drawn) redraw(value);
      } catch (error) {
        drawn = null;
        fill(element, failure(`Cannot read ${what}`, error, button("Try again", { onclick: refresh })));
      }
    }
    reading = false;
  }

  /** What a person has folded or unfolded stays so, if it has a `data-fold` to be known by. */
  function redraw(value) {
    const folds = () => [...element.querySelectorAll("details[data-fold]")];
    const open = new Map(folds().map((fold) => [fold.dataset.fold, fold.open]));
    fill(element, draw(value));
    for (const fold of folds()) fold.open = open.get(fold.dataset.fold) ?? fold.open;
    drawn = JSON.stringify(value);
  }

  for (const kind of events) session.on(kind, refresh);
  refresh();
  return { element, refresh };
}
