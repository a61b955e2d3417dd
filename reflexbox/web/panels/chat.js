import { composer } from "../chat/composer.js";
import { exchangeView, KINDS } from "../chat/exchange.js";
import { get, post } from "../core/api.js";
import { arrange, atEnd, fill, h, oncePerFrame } from "../core/dom.js";
import { dollars } from "../core/format.js";
import { hasEnded } from "../core/store.js";
import { option } from "../parts/forms.js";
import { action, button, controlButton, controlIcon, failure, loading, notice } from "../parts/widgets.js";

const STARTERS = [
  "What does this app do?",
  "Is anything going wrong in the logs?",
  "Why does it fail? Fix it.",
];

export function chatPanel(session, remember) {
  const { store } = session;
  const conversations = new Map();
  const views = new Map();
  /** The conversation that a person chose. Without one, the newest chat shows. */
  let chosen = null;
  let transcript = { id: null, exchanges: [] };
  let cover = loading("Loading the conversation");
  let listed = false;
  let following = true;

  const newestFirst = () => [...conversations.values()].sort((a, b) => b.created_at - a.created_at);
  const current = () => conversations.get(chosen) ?? newestFirst().find(({ kind }) => kind === "chat");
  const liveIn = (id) => store.exchangesOf(session.id).filter(({ run }) => run.conversation_id === id);
  const working = () => liveIn(current()?.id).find(({ run }) => !hasEnded(run));

  const box = composer({
    async ask(message) {
      const { id, kind } = current() ?? {};
      const run = await session.post("/runs", { message, conversation_id: kind === "chat" ? id : null });
      following = true;
      if (chosen) choose(run.conversation_id);
    },
    cancel: () => post(`/runs/${working().run.id}/cancel`),
  });
  const starters = STARTERS.map((text) => controlButton(text, { onclick: () => box.propose(text) }));
  const welcome = notice("spark", "Ask the agent", "It reads the logs and the source.", starters);
  const picker = h("select", { "aria-label": "Conversation" });
  picker.onchange = () => location.assign(session.link("chat", { conversation: picker.value }));
  const spend = h("span.total", { title: "What this session's runs have cost" });
  const fresh = controlIcon("plus", "New conversation", {
    onclick: action(async () => {
      await session.post("/conversations");
      choose(null);
      box.propose("");
    }),
  });
  const list = h("div.exchanges");
  const scroller = h("div.transcript", { role: "log", tabindex: 0, "aria-label": "Messages" }, list);
  let lastTop = 0;
  scroller.onscroll = () => {
    following = atEnd(scroller) || (following && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  };
  // Whoever unfolds a card wants to read it, not to be carried to the end.
  list.onclick = (event) => {
    if (event.target.closest("summary")) following = false;
  };
  new ResizeObserver(() => following && scroller.scrollTo(0, scroller.scrollHeight)).observe(list);

  function choose(id) {
    chosen = id;
    remember({ conversation: id });
    drawPicker();
  }

  async function read(id) {
    const reading = { id, exchanges: [] };
    transcript = reading;
    following = true;
    views.clear();
    cover = loading("Loading the conversation");
    const outcome = await get(`/conversations/${id}`, {}, session.signal).catch((error) => ({ error }));
    if (transcript !== reading) return;
    reading.exchanges = outcome.exchanges ?? [];
    cover = outcome.error && failure("Cannot read the conversation", outcome.error);
    drawSoon();
  }

  function drawPicker() {
    if (!listed) return;
    const options = newestFirst().map(({ id, kind, title }) => {
      const name = title || liveIn(id)[0]?.run.question.slice(0, 80) || "New conversation";
      return option(id, KINDS[kind] ? `${KINDS[kind]}: ${name}` : name, current()?.id);
    });
    fill(picker, !current() && option("", "New conversation"), options);
    if (!current()) cover = null;
    else if (current().id !== transcript.id) read(current().id);
    drawSoon();
  }

  const drawSoon = oncePerFrame(() => {
    const stored = transcript.exchanges.filter(({ run }) => !store.exchanges.has(run.id));
    const all = [...stored, ...liveIn(transcript.id)].sort((a, b) => a.run.created_at - b.run.created_at);
    const elements = all.map((exchange) => {
      const view = views.get(exchange.run.id) ?? exchangeView(session, exchange.run);
      views.set(exchange.run.id, view);
      view.update(exchange);
      return view.element;
    });
    arrange(list, cover ? [cover] : elements.length ? elements : [welcome]);
    box.setBusy(Boolean(working()));
    fill(spend, store.spend(session.id) > 0 && dollars(store.spend(session.id)));
  });

  async function listConversations() {
    try {
      for (const each of await session.get("/conversations")) conversations.set(each.id, each);
      listed = true;
      drawPicker();
    } catch (error) {
      cover = failure(
        "Cannot read the conversations",
        error,
        button("Try again", { onclick: listConversations }),
      );
      drawSoon();
    }
  }

  session.on("conversation", (conversation) => {
    conversations.set(conversation.id, conversation);
    drawPicker();
  });
  session.on("run", drawPicker);
  session.on("run.item", drawSoon);
  session.on("run.delta", drawSoon);
  listConversations();
  drawSoon();

  return {
    element: h("div.chat", {}, h("header.toolbar", {}, picker, spend, fresh), scroller, box.element),
    show({ conversation, ask }) {
      if (conversation && conversation !== chosen) choose(conversation);
      if (!ask) return;
      box.propose(ask);
      history.replaceState(null, "", location.hash.replace(/[?&]ask=[^&]*/, ""));
    },
  };
}
