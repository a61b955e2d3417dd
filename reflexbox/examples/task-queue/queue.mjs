// A task queue in library mode. It publishes its counts, and lends the agent two tools of its own.

import { setTimeout as sleep } from "node:timers/promises";
import { makeReflexive, tool } from "reflexbox";

const RECIPIENTS = ["ada@example.com", "lin@example.org", "Sam <sam@example.net>", "kim@example.com"];
const waiting = [];
const failed = [];
let made = 0;
let done = 0;

const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

const reflexive = makeReflexive({
  title: "Task queue",
  systemPrompt: "This app sends receipts from a queue. A task that fails is set aside until it is retried.",
  tools: [
    tool("list_failed", "The newest tasks that failed, with their errors.", {}, () => text(failed.slice(-10))),
    tool(
      "retry",
      "Queue a failed task again, to another address if one is given.",
      { type: "object", properties: { id: { type: "integer" }, to: { type: "string" } }, required: ["id"] },
      ({ id, to }) => {
        const index = failed.findIndex((task) => task.id === id);
        if (index < 0) throw new Error(`Task ${id} has not failed.`);
        const [task] = failed.splice(index, 1);
        waiting.unshift({ id, to: to ?? task.to });
        return text({ queued: id });
      },
    ),
  ],
});

async function send({ to }) {
  await sleep(50);
  if (!/^[\w.]+@[\w.]+$/.test(to)) throw new Error(`Not an address: ${to}`);
}

const enqueue = () => waiting.push({ id: ++made, to: RECIPIENTS[made % RECIPIENTS.length] });
RECIPIENTS.forEach(enqueue);
setInterval(enqueue, 2000);

for (;;) {
  reflexive.setState("tasks", { waiting: waiting.length, done, failed: failed.length });
  const task = waiting.shift();
  if (!task) {
    await sleep(100);
    continue;
  }
  try {
    await reflexive.span("send", () => send(task));
    done++;
    console.log(`Task ${task.id} is done`);
  } catch (error) {
    failed.push({ ...task, error: error.message });
    reflexive.log("error", `Task ${task.id} failed`);
  }
}
