import { fill, h } from "../core/dom.js";
import { ansi } from "../parts/ansi.js";
import { codeInput } from "../parts/forms.js";
import { linkPlaces } from "../parts/places.js";
import { action, badge, button, notice, spinner, warning } from "../parts/widgets.js";

const TIMEOUT_MS = 120_000;
const KEPT_COMMANDS = 100;

export function shellPanel(session) {
  const typed = [];
  let recalled = 0;
  const results = h("div.results", { role: "log", tabindex: 0, "aria-label": "Commands" });
  const advice =
    "Each command is a fresh bash beside the app, from the project's root, for up to two minutes.";
  const welcome = notice("shell", "Run a command in the sandbox", advice);
  const input = codeInput({ "aria-label": "Command", placeholder: "Type a command", onkeydown: recall });

  function recall(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    recalled = Math.max(0, Math.min(typed.length, recalled + step));
    input.value = typed[recalled] ?? "";
  }

  function output(stream, text) {
    const content = ansi(text, (piece) => linkPlaces(session, piece));
    return text && h("pre", { "data-stream": stream }, content);
  }

  async function onsubmit(event) {
    event.preventDefault();
    const command = input.value.trim();
    if (!command) return;
    input.value = "";
    recalled = typed.push(command);
    const [state, body] = [h("span.row", {}, spinner()), h("div")];
    welcome.remove();
    results.append(h("article.result", {}, h("header", {}, h("code", {}, command), state), body));
    if (results.childElementCount > KEPT_COMMANDS) results.firstChild.remove();
    results.scrollTop = results.scrollHeight;
    try {
      const done = await session.call("exec_shell", { command, timeout: TIMEOUT_MS });
      fill(state, done.exit_code !== 0 && badge(done.reason, "bad"), `${done.seconds.toFixed(2)} s`);
      fill(body, output("stdout", done.stdout), output("stderr", done.stderr));
    } catch (error) {
      fill(state);
      fill(body, warning(error.message));
    }
    results.scrollTop = results.scrollHeight;
  }

  const onclick = action(() => session.change({ grants: [...session.info.grants, "shell"] }));
  const refusal = notice(
    "shell",
    "This session has no shell grant",
    "With it, you and the agent can run any command inside the sandbox.",
    button("Grant shell", { "data-needs": "manage", onclick }),
  );
  const box = [fill(results, welcome), h("footer.toolbar", {}, h("form.prompt", { onsubmit }, input))];
  const element = h("div.shell");
  session.watchValue(
    (info) => info.grants.includes("shell"),
    (granted) => fill(element, granted ? box : refusal),
  );
  return { element, show: () => requestAnimationFrame(() => input.focus()) };
}
