// What a link in the address bar may carry: a token, a one-time ticket, or why a sign-in failed.
import { credentials, post, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { sessionLink } from "../core/routes.js";
import { dialog } from "../parts/forms.js";
import { button } from "../parts/widgets.js";

const RETURN = "reflexbox.return";
const REFUSALS = new Map([
  ["denied", "Your account may not use this server. Ask its administrator."],
  ["invalid", "That sign-in was begun in another browser, or too long ago. Try again."],
  ["unauthorized", "The identity provider did not sign you in."],
]);
const FAILED = "Single sign-on failed. The server's log says why.";

const holder = (token) => request("GET", "/me", { token }).catch(() => null);

/** The page to come back to from the identity provider. */
export const rememberPage = () => sessionStorage.setItem(RETURN, location.hash);

async function agreesToSwitch(present, other) {
  const text = `You are signed in as ${present.name}, and this link holds a token of ${other.name}.`;
  return dialog(
    "Switch user?",
    h("p", {}, text),
    button(`Stay ${present.name}`, { type: "submit", look: "primary" }),
    button("Switch", { type: "submit", value: "switch" }),
  );
}

/** A colleague's link never silently replaces one's own sign-in. */
export async function signInWith(secret) {
  const present = credentials.token && credentials.token !== secret && (await holder(credentials.token));
  if (secret.startsWith("rbt_")) {
    if (present) return post("/tickets/void", { ticket: secret }).catch(() => null);
    return post("/sign-in/redeem", { ticket: secret }).then(
      ({ token }) => Object.assign(credentials, { token }),
      (error) => credentials.forget(error.message),
    );
  }
  const other = present && (await holder(secret));
  if (!present || (other && (other.name === present.name || (await agreesToSwitch(present, other)))))
    credentials.token = secret;
}

/** Acts on the link, and takes its secret out of the address bar. */
export async function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token") && !link.has("refused")) return;
  const page = link.has("session") ? sessionLink(link.get("session")) : sessionStorage.getItem(RETURN);
  sessionStorage.removeItem(RETURN);
  history.replaceState(null, "", page || "#/");
  if (link.has("token")) await signInWith(link.get("token"));
  else credentials.refused = REFUSALS.get(link.get("refused")) ?? FAILED;
}

export async function signOut() {
  await post("/sign-out").catch(() => null); // with the server down, the browser still forgets
  credentials.forget();
}
