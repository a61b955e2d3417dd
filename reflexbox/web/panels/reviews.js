import { download, get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, date, dollars } from "../core/format.js";
import { fold, group, hint } from "../parts/blocks.js";
import { ask, field, numberInput, option } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { action, button, controlButton, notice, warning } from "../parts/widgets.js";
import { findingCard, isActive, isOpen } from "../reviews/findings.js";
import { startReview } from "../reviews/start.js";

const STAGES = { ask: "Ask", screen: "Screen", investigate: "Investigate", fix: "Fix" };
const TONES = { complete: "good", incomplete: "bad" };

function stage([name, title], { progress }) {
  const { total = 0, done = 0, missed = 0 } = progress[name] ?? {};
  const told = `${total ? `${done} of ${total}` : "–"}${missed ? `, ${missed} missed` : ""}`;
  return h(
    "figure.card.gauge",
    {},
    h("figcaption", {}, title, h("span", {}, told)),
    h("progress", { max: total || 1, value: done, "aria-label": title }),
  );
}

function resume({ id, budget }) {
  const cap = numberInput(budget, { min: 0.01, step: "any" });
  ask("Resume the review", field("Budget ($)", cap, "For all that it spends."), "Resume", () =>
    post(`/reviews/${id}/resume`, { budget: cap.valueAsNumber || null }),
  );
}

function reviewView(session, review, all) {
  const path = `/reviews/${review.id}`;
  const active = isActive(review);
  const options = all.map(({ id, created_at: time }) => option(id, date(time), review.id));
  const picker = h("select", { "aria-label": "Review" }, options);
  picker.onchange = () => location.assign(session.link("reviews", { id: picker.value }));
  const tools = [
    h(`span.status.${TONES[review.state] ?? "busy"}`, {}, review.state),
    h("small.grow", {}, `${count(review.plan.files.length, "file")} · ${dollars(review.cost_usd)}`),
    all.length > 1 && picker,
    active && controlButton("Cancel", { symbol: "stop", onclick: action(() => post(`${path}/cancel`)) }),
    review.state === "incomplete" &&
      controlButton("Resume", { symbol: "play", onclick: () => resume(review) }),
    !active && controlButton("New review", { symbol: "plus", onclick: () => startReview(session) }),
  ];
  const stages = Object.entries(STAGES).map((each) => stage(each, review));
  const missed = review.missed.map(({ subject, reason }) => hint(`${subject}: ${reason}`));
  const sarif = action(() => download(`${path}/sarif`, `review-${review.id}.sarif`));
  const mend = action(() => post(`${path}/fixes`, {}));
  const none = { running: "Nothing so far.", complete: "Nothing was found." }[review.state];
  return h(
    "div.sheet",
    {},
    group(
      "Review",
      tools,
      h("div.gauges", {}, stages),
      review.error && warning(review.error),
      missed.length > 0 && fold("missed", false, count(missed.length, "missed step"), missed),
    ),
    group(
      "Findings",
      !active && [
        button("SARIF", { symbol: "download", look: "quiet", onclick: sarif }),
        review.findings.some(isOpen) &&
          controlButton("Fix all", { symbol: "spark", look: "primary", onclick: mend }),
      ],
      review.findings.map((finding) => findingCard(session, review, finding)),
      !review.findings.length && hint(none ?? "Nothing was found in the part that was reviewed."),
    ),
  );
}

export function reviewsPanel(session) {
  let chosen;
  const welcome = notice(
    "review",
    "No reviews yet",
    "The agent questions each file, investigates its doubts, and tries to reproduce what it finds.",
    controlButton("Review the code", { look: "primary", onclick: () => startReview(session) }),
  );
  const { element, refresh } = live(session, {
    what: "the reviews",
    events: ["review", "review.removed"],
    async read() {
      const all = await get("/reviews", { session: session.id }, session.signal);
      const { id } = all.find((each) => each.id === chosen) ?? all[0] ?? {};
      return [id && (await get(`/reviews/${id}`, {}, session.signal)), all];
    },
    draw: ([review, all]) => (review ? reviewView(session, review, all) : welcome),
  });
  return {
    element,
    show({ id }) {
      chosen = id;
      refresh();
    },
  };
}
