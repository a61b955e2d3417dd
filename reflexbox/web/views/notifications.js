import { h } from "../core/dom.js";
import { currentRoute, sessionLink } from "../core/routes.js";
import { hasEnded } from "../core/store.js";
import { iconButton, tell } from "../parts/widgets.js";

const WANTED = "reflexbox.notify";
const ENDINGS = { done: "The agent has answered", failed: "A run failed", capped: "A run reached its cap" };
const isOn = () => Boolean(localStorage.getItem(WANTED)) && window.Notification?.permission === "granted";

/** Tells of an ended run or fix and of a waiting approval, unless their session is in sight. Gives the switch. */
export function notifications(store, signal) {
  function notify(id, text, tag, ...target) {
    const [name, href] = [store.sessions.get(id)?.name, sessionLink(id, ...target)];
    if (isOn() && !document.hasFocus()) {
      // Several windows raise one notification between them, by its tag.
      new Notification(name, { body: text, tag }).onclick = () => {
        focus();
        location.hash = href;
      };
    } else if (currentRoute().id !== id) tell(h("a", { href }, name), `: ${text}.`);
  }
  const on = (kind, listener) =>
    store.on(kind, (data, id) => store.sessions.has(id) && listener(data, id), signal);
  on("run", (run, id) => {
    const text = hasEnded(run) && ["chat", "triggered"].includes(run.kind) && ENDINGS[run.state];
    if (text) notify(id, text, run.id, "chat", { conversation: run.conversation_id });
  });
  on(
    "fix",
    (fix, id) => fix.state.endsWith("ing") || notify(id, `The fix is ${fix.state}`, fix.id, "changes"),
  );
  on(
    "approval",
    (approval, id) => approval.state === "pending" && notify(id, "An approval waits", approval.id),
  );

  const bell = iconButton("bell", "Notify me when a run ends or an approval waits", {
    hidden: !(window.Notification && isSecureContext),
    async onclick() {
      const wanted = !isOn() && (await Notification.requestPermission()) === "granted";
      if (Notification.permission === "denied") tell("The browser blocks this site's notifications.");
      localStorage.setItem(WANTED, wanted ? "yes" : "");
      bell.ariaPressed = isOn();
    },
  });
  bell.ariaPressed = isOn();
  return bell;
}
