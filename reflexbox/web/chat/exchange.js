import { fill, h } from "../core/dom.js";
import { count, dollars } from "../core/format.js";
import { hasEnded } from "../core/store.js";
import { icon } from "../parts/icons.js";
import { draft, markdown } from "../parts/markdown.js";
import { badge, spinner, warning } from "../parts/widgets.js";
import { toolCard } from "./tool-card.js";

const DOING = {
  waiting: "Waiting for the run before it",
  queued: "Waiting for a worker",
  running: "Working",
  cancelling: "Cancelling",
};
export const KINDS = { triggered: "Triggered", review: "Review", app: "From the app" };

function bill({ usage, cost_usd: cost, model }) {
  const sent = usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens;
  if (!sent) return null;
  const [input, cached, output] = [sent, usage.cache_read_tokens, usage.output_tokens].map((n) =>
    n.toLocaleString(),
  );
  const title = `${input} tokens in (${cached} cached), ${output} out`;
  return h(
    "span.bill",
    { title },
    `${model} · ${count(sent + usage.output_tokens, "token")} · ${dollars(cost)}`,
  );
}

/** A question and all that its run did. `update(exchange)` only adds, so open cards and selections stay. */
export function exchangeView(session, { question, kind }) {
  const [items, thinking, footer] = [h("div.items"), h("p.thinking.hint.prose"), h("footer")];
  const reply = draft(session);
  const asked = h("div.question", { "data-kind": kind }, KINDS[kind] && badge(KINDS[kind], "busy"), question);
  const waiting = new Map();
  let drawnItems = 0;
  let drawnRun;

  function add(item) {
    if (item.kind === "text") items.append(markdown(session, item.html));
    else if (item.kind === "summary") {
      const title = h("summary", {}, icon("chevron"), h("strong", {}, "Summary of the conversation so far"));
      items.append(h("details.tool", {}, title, markdown(session, item.html)));
    } else {
      // A call that was refused before it ran has only a result.
      if (!waiting.has(item.call_id)) {
        waiting.set(item.call_id, toolCard(session, item));
        items.append(waiting.get(item.call_id).element);
      }
      if (item.kind === "result") {
        waiting.get(item.call_id).settle(item);
        waiting.delete(item.call_id);
      }
    }
  }

  function update(exchange) {
    const { run } = exchange;
    const ended = hasEnded(run);
    for (const item of exchange.items.slice(drawnItems)) add(item);
    drawnItems = exchange.items.length;
    reply.write(ended ? "" : exchange.text);
    thinking.textContent = ended ? "" : exchange.thinking;
    if (run === drawnRun) return;
    drawnRun = run;
    if (ended) for (const card of waiting.values()) card.settle(null);
    const trouble = run.error && (run.state === "cancelled" ? h("span", {}, run.error) : warning(run.error));
    fill(footer, ended ? trouble : h("span.activity", {}, spinner(), `${DOING[run.state]}…`), bill(run));
  }

  return { element: h("article.exchange", {}, asked, items, thinking, reply.element, footer), update };
}
