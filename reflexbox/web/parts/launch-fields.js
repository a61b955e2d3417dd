import { h } from "../core/dom.js";
import { hint } from "./blocks.js";
import { codeInput, field, segmented } from "./forms.js";

/** The grants that unlock a tool. A feature that brings a grant to life adds its line. */
const GRANTS = {
  write: ["Write", "Edit the sandbox's copy of the project. Your own files are never touched."],
  shell: ["Shell", "Run any command inside the sandbox, such as the tests."],
  debug: ["Debug", "Set breakpoints, step, trace and evaluate in the paused app."],
  inject: ["Inject", "See a Node or Python app's requests, logging and published state."],
  eval: ["Eval", "Run code inside the running app. It includes Inject."],
};

export function grantFields(onChange = null, allowed = Object.keys(GRANTS)) {
  const boxes = Object.keys(GRANTS).map((value) =>
    h("input", { type: "checkbox", value, disabled: !allowed.includes(value) }),
  );
  const rows = boxes.map((box) => {
    const [name, meaning] = GRANTS[box.value];
    const words = box.disabled ? "Members of this server may not give it." : meaning;
    return h("label.option", {}, box, h("span", {}, h("strong", {}, name), h("small", {}, words)));
  });
  let unlisted = [];
  const caption =
    "The agent can always read the logs and files, and restart the app. Every grant but Inject lets it run code";
  return {
    element: h(
      "div.stack",
      { onchange: onChange },
      hint(`${caption} in the sandbox.`),
      h("div.options", {}, rows),
    ),
    get value() {
      return [...unlisted, ...boxes.filter((box) => box.checked).map((box) => box.value)];
    },
    set value(grants) {
      unlisted = grants.filter((grant) => !(grant in GRANTS));
      for (const box of boxes) box.checked = grants.includes(box.value) && !box.disabled;
    },
  };
}

const WORDS = /(?:[^\s"']+|"[^"]*"|'[^']*')+/g;

function splitWords(line) {
  if (line.replace(WORDS, "").trim()) throw new Error("A quote in the arguments is not closed.");
  return (line.match(WORDS) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

const quoted = (word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/** An entry with its arguments, or a command. `value` is that part of a launch. */
export function launchFields() {
  const suggestions = h("datalist", { id: "entries" });
  const entry = codeInput({ id: "entry", placeholder: "app.py", list: "entries" });
  const args = codeInput({ placeholder: "--port 8000" });
  const command = codeInput({ placeholder: "python -m http.server" });
  const byEntry = h(
    "div.columns",
    {},
    field("Entry", entry, "Empty leaves it to the plan."),
    field("Arguments", args),
  );
  const byCommand = field("Command", command, "Run by bash, from the project's root.");
  const kind = segmented("How to start", { entry: "Run a file", command: "Run a command" }, reveal);
  function reveal() {
    byEntry.hidden = kind.value !== "entry";
    byCommand.hidden = !byEntry.hidden;
  }
  reveal();
  return {
    element: h("div.stack", {}, kind.element, byEntry, byCommand, suggestions),
    suggest: (paths) => suggestions.replaceChildren(...paths.map((value) => h("option", { value }))),
    get value() {
      if (kind.value === "entry") {
        return { entry: entry.value.trim() || ".", command: null, args: splitWords(args.value) };
      }
      if (!command.value.trim()) throw new Error("Type the command that starts the app.");
      return { entry: null, command: command.value.trim(), args: [] };
    },
    set value(launch) {
      const words = (launch.args ?? []).map(quoted).join(" ");
      kind.value = launch.command ? "command" : "entry";
      entry.value = launch.entry ?? "";
      args.value = words;
      command.value = launch.command ? `${launch.command} ${words}`.trim() : "";
      reveal();
    },
  };
}

/** Reads variables as a `.env` file has them, one to a line. */
export function parseEnv(text) {
  const entries = text.split("\n").flatMap((raw, index) => {
    const line = raw.trim();
    if (!line || line.startsWith("#")) return [];
    const [, name, value] = line.match(/^(?:export\s+)?([^\s=]+)\s*=(.*)$/) ?? [];
    if (!name) throw new Error(`Line ${index + 1} of the environment is not NAME=value.`);
    const inQuotes = value.match(/^\s*(["'])(.*?)\1(?:\s+#.*)?$/);
    return [[name, inQuotes ? inQuotes[2] : value.replace(/\s#.*/, "").trim()]];
  });
  return Object.fromEntries(entries);
}

/** `allowed` are the rules that a member's hosts must lie within. */
export function hostsField(allowed = null) {
  const input = codeInput({ placeholder: "api.example.com *.example.org", disabled: allowed?.length === 0 });
  let advice = "A container has no network but HTTP and HTTPS to these hosts.";
  if (allowed && !allowed.includes("*")) advice += ` This server allows ${allowed.join(", ") || "none"}.`;
  return {
    element: field("Allowed hosts", input, advice),
    get value() {
      return input.value.split(/[\s,]+/).filter(Boolean);
    },
    set value(hosts) {
      input.value = hosts.join(" ");
    },
  };
}

export const envInput = () => codeInput({ rows: 2, placeholder: "NAME=value" }, "textarea");
