// Library mode. `index.d.ts` describes what is exported.

const fs = require("node:fs");
const { ReflexboxError, link, now } = require("./link.cjs");
const { plain, textOf } = require("./plain.cjs");
const { offer, tool } = require("./tools.cjs");

const MAX_QUESTION = 50_000;
const MAX_INTRODUCTION = 200_000;

const reflexive = {
  setState(key, value) {
    link.setState(String(key), value);
  },

  getState(key) {
    return key === undefined ? Object.fromEntries(link.state) : link.state.get(String(key));
  },

  log(type, message, data) {
    const [level, text] = [String(type), textOf(message)];
    link.print(/^(warn|error|stderr)/.test(level) ? "stderr" : "stdout", `[${level}] ${text}\n`);
    if (link.admits("log", level)) link.record("log", level, text, plain(data));
  },

  emit(event, data) {
    if (link.admits("event", "info")) link.record("event", "info", String(event), plain(data));
  },

  span(name, work) {
    const began = now();
    const end = (level, error) => {
      const ms = now() - began;
      if (link.admits("span", level)) link.record("span", level, String(name), plain({ ms, error }));
    };
    const fail = (error) => {
      end("error", error);
      throw error;
    };
    const pass = (result) => {
      end("info");
      return result;
    };
    let result;
    try {
      result = work();
    } catch (error) {
      fail(error);
    }
    return result instanceof Promise ? result.then(pass, fail) : pass(result);
  },

  async chat(message) {
    if (typeof message !== "string" || !message.trim() || message.length > MAX_QUESTION)
      throw new ReflexboxError(`chat() takes a text of 1 to ${MAX_QUESTION} characters.`);
    return link.ask({ kind: "chat", message });
  },
};

function makeReflexive({ title, webUI = false, port, tools = [], systemPrompt, onReady } = {}) {
  const facts = { system_prompt: systemPrompt, tools: tools.length ? offer(link, tools) : undefined };
  if (JSON.stringify(facts).length > MAX_INTRODUCTION)
    throw new ReflexboxError(`The tools and systemPrompt may take ${MAX_INTRODUCTION} characters in all.`);
  link.introduce(facts);
  link.whenReady(({ login, ...ready }) => {
    // Not through process.stderr, which would put the token in the log.
    if (webUI && login) fs.writeSync(2, `Reflexbox: open ${login}\n`);
    onReady?.(ready);
  });
  link.start({ title, port });
  return reflexive;
}

module.exports = { ReflexboxError, makeReflexive, tool };
