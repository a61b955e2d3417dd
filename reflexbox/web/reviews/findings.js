import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { excerpt, factList, fold, hint, outcome, place } from "../parts/blocks.js";
import { linkPlaces } from "../parts/places.js";
import { action, badge, controlButton } from "../parts/widgets.js";

const SEVERITIES = { critical: "bad", high: "bad", medium: "busy" };
const LABELS = { reproduced: "bad", unreproduced: "busy" };
const FIXES = { proven: "good", unproven: "busy", checking: "busy" };

export const isActive = ({ state }) => ["running", "fixing"].includes(state);
export const isOpen = ({ label, fix }) =>
  label !== "refuted" && !["proven", "unproven"].includes(fix?.status);

export function findingCard(session, review, finding) {
  const { id, reproduction, fix } = finding;
  const path = `/reviews/${review.id}`;
  const replayed = h("div", { role: "status" });
  const replay = action(async () => {
    const done = await post(`${path}/findings/${id}/replay`);
    const title = done.reproduced ? "Still reproduced" : "No longer reproduced";
    fill(replayed, outcome(session, title, done.outcome), hint(done.reason));
  });
  const mend = action(() => post(`${path}/fixes`, { findings: [id] }));
  const facts = factList({
    Evidence: finding.reason,
    Suggestion: finding.suggestion,
    Reproduction: reproduction && h("code", {}, reproduction.command),
    Fix: fix && [fix.summary, fix.reason].filter(Boolean).join(" "),
  });
  const conversation = session.link("chat", { conversation: finding.conversation_id });
  return fold(
    `finding ${id}`,
    false,
    [
      badge(finding.severity, SEVERITIES[finding.severity]),
      h("span.grow", { title: finding.title }, finding.title),
      fix && badge(`fix ${fix.status}`, FIXES[fix.status]),
      badge(finding.label, LABELS[finding.label]),
    ],
    excerpt([[finding.line, finding.code]], finding.line),
    h(
      "div.stack",
      {},
      h(
        "p.prose",
        {},
        place(session, finding.file, finding.line),
        " ",
        linkPlaces(session, finding.explanation),
      ),
      facts,
      Object.entries(reproduction?.files ?? {}).map(([name, text]) =>
        fold(`${id} ${name}`, true, h("code", {}, name), h("pre.output", { tabindex: 0 }, text)),
      ),
      finding.outcome && outcome(session, "As reviewed", finding.outcome),
      replayed,
      h(
        "div.row",
        {},
        isOpen(finding) &&
          controlButton("Fix", { symbol: "spark", disabled: isActive(review), onclick: mend }),
        reproduction && review.shell && controlButton("Replay", { symbol: "restart", onclick: replay }),
        finding.conversation_id && h("a.button.quiet", { href: conversation }, "Investigation"),
      ),
    ),
  );
}
