import { arrange, h } from "../core/dom.js";
import { count, date, dotted } from "../core/format.js";
import { sessionLink } from "../core/routes.js";
import { group } from "../parts/blocks.js";
import { verdict } from "../parts/status.js";
import { badge } from "../parts/widgets.js";

const SHOWN = 30;

/** By the kind of event: its mark, its text, a detail, and where it leads. */
const TELLERS = {
  crash: ({ id, title, place, count: times }) => [
    badge("Crash", "bad"),
    title,
    dotted(place, times > 1 && count(times, "time")),
    ["crashes", { id }],
  ],
  proof: (proof) => [verdict(proof), proof.command, count(proof.files.length, "file"), ["changes"]],
  run: ({ question, state, conversation_id: conversation }) => [
    badge("Triggered", "busy"),
    question.split("\n")[0],
    state,
    ["chat", { conversation }],
  ],
};

/** Crashes, triggered runs and proofs across sessions. `draw(sessions)` shows the newest of those sessions'. */
export function feedView(store) {
  const [list, rows] = [h("div.card.feed"), new WeakMap()];
  const element = group("Activity", null, list);
  function row(event) {
    const [mark, text, detail, target] = TELLERS[event.kind](event.data);
    return h(
      "a.item",
      { href: sessionLink(event.session_id, ...target) },
      h("span.kind", {}, mark),
      h("strong.clipped", {}, store.sessions.get(event.session_id).name),
      h("span.grow.clipped", {}, text, " ", h("small", {}, detail)),
      h("time.total", {}, date(event.time)),
    );
  }
  function draw(sessions) {
    const ids = new Set(sessions.map(({ id }) => id));
    const events = [...store.feed.values()].filter((event) => ids.has(event.session_id));
    const shown = events.sort((a, b) => b.id - a.id).slice(0, SHOWN);
    for (const event of shown) if (!rows.has(event)) rows.set(event, row(event));
    const elements = shown.map((event) => rows.get(event));
    arrange(list, elements);
    element.hidden = !shown.length;
  }
  return { element, draw };
}
