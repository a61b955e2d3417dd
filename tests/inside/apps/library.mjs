// Puts each line of its input to chat().

import { createInterface } from "node:readline";
import { makeReflexive, ReflexboxError, tool } from "reflexbox";

const sum = { type: "object", properties: { a: { type: "integer" }, b: { type: "integer" } }, required: ["a", "b"] };
const reflexive = makeReflexive({
  title: "Adder",
  systemPrompt: "Speak like an accountant.",
  webUI: process.argv.includes("--web"),
  tools: [
    tool("add", "Adds two numbers.", sum, async ({ a, b }) => ({ content: [{ type: "text", text: `${a + b}` }] })),
    tool("consult", "Asks again.", {}, () => reflexive.chat("a second opinion").catch(({ message }) => message)),
  ],
  onReady: ({ session }) => console.log(`ready ${session ?? "inside"}`),
});
reflexive.setState("mood", "précis");
console.warn("low on ink");

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(`${line} -> ${await reflexive.chat(line)}`);
  } catch (error) {
    if (!(error instanceof ReflexboxError)) throw error;
    console.log(`${line} failed: ${error.message}`);
  }
}
