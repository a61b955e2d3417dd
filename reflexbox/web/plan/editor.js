import { fill, h } from "../core/dom.js";
import { dotted } from "../core/format.js";
import { fold, hint } from "../parts/blocks.js";
import { codeInput } from "../parts/forms.js";
import { parseEnv } from "../parts/launch-fields.js";
import { button, iconButton, warning } from "../parts/widgets.js";

const words = (text) => text.split(/[\s,]+/).filter(Boolean);
const lines = (text) => text.split("\n").filter((line) => line.trim());
const quoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
const line = ({ folder, command }) => (folder === "." ? command : `cd ${quoted(folder)} && ${command}`);
const isPrivate = ({ source }) => /(^|\/)\.env:\d+$/.test(source);

/**
 * Each part of a plan: the `facts` that carry its evidence, the `text` that shows it, what a typed text `means` for
 * the launch, and the launch's values when it is left to the plan.
 */
const PARTS = {
  toolchain: {
    title: "Toolchain",
    example: "python@3.11 node",
    facts: (plan) => plan.tools.filter(({ language }) => language !== "base"),
    text: (tools) =>
      tools.map(({ language, version }) => (version ? `${language}@${version}` : language)).join(" "),
    means: (text) => ({ toolchains: text.split(/\s+/).filter(Boolean) }),
    usual: { toolchains: [] },
  },
  package: {
    title: "Debian packages",
    example: "libxml2-dev",
    facts: (plan) => plan.packages,
    text: (packages) => packages.map(({ value }) => value).join(" "),
    means: (text) => ({ packages: words(text) }),
    usual: { packages: [] },
  },
  setup: {
    title: "Install",
    example: "Nothing to install",
    facts: (plan) => plan.installs,
    text: (_, launch) => launch.setup ?? "",
    instead: (installs) =>
      installs.length && `With ${installs.map(({ name }) => name).join(" and ")}, or type a command`,
    means: (text) => ({ setup: text.trim() || null }),
    usual: { setup: null },
  },
  service: {
    title: "Services",
    example: "postgresql@16 redis",
    facts: (plan) => plan.services,
    text: (services) => services.map(({ value }) => value).join(" "),
    means: (text) => ({ services: words(text), no_services: true }),
    usual: { services: [], no_services: false },
  },
  variables: {
    title: "Variables",
    example: "NAME=value",
    tall: true,
    facts: (plan) => Object.entries(plan.env).map(([name, fact]) => ({ name, ...fact })),
    text: (facts) => facts.map((each) => `${each.name}=${isPrivate(each) ? "…" : each.value}`).join("\n"),
    means(text, plan, launch) {
      const edited = Object.entries(parseEnv(text)).filter(
        ([name, value]) =>
          value !== "…" && (name in (launch.variables ?? {}) || value !== plan.env[name]?.value),
      );
      return { variables: Object.fromEntries(edited) };
    },
    usual: { variables: {} },
  },
  prepare: {
    title: "Before each start",
    example: "python manage.py migrate",
    tall: true,
    facts: (plan) => plan.prepare,
    text: (steps) => steps.map((step) => line(step) + (step.optional ? " || true" : "")).join("\n"),
    means: (text) => ({ prepare: lines(text) }),
    usual: { prepare: null },
  },
  test: {
    title: "Tests",
    example: "pytest",
    facts: (plan) => (plan.test ? [plan.test] : []),
    text: (steps) => steps.map(line).join(""),
    means: (text) => ({ test: text.trim() }),
    usual: { test: null },
  },
};

const evidence = (facts) => [...new Set(facts.map(({ source }) => source))].join(", ");

/**
 * A plan with its evidence. An edit calls `onChange(values)` with its part of a launch, and `onStart(command)` chooses
 * another start. `draw(plan, launch)` leaves alone what is being typed.
 */
export function planEditor(onChange, onStart) {
  const [troubles, start, unused] = [h("div.stack"), h("div.plan-row"), h("div")];
  let shown;
  const rows = Object.entries(PARTS).map(([name, part]) => {
    const input = codeInput({ id: `plan-${name}`, rows: 1 }, part.tall ? "textarea" : "input");
    const source = h("small");
    const reset = iconButton("undo", `Leave ${part.title.toLowerCase()} to the plan`, {
      onclick: () => onChange(() => part.usual),
    });
    input.onchange = () => {
      const text = input.value; // before its turn comes, an earlier edit's plan may be drawn over it
      onChange(() => part.means(text, shown.plan, shown.launch));
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || part.tall) return;
      event.preventDefault(); // which would send the form around it
      input.blur();
    };
    function draw(plan, launch) {
      const facts = part.facts(plan);
      if (document.activeElement !== input) input.value = part.text(facts, launch);
      input.placeholder =
        part.instead?.(facts) || (part.instead ? part.example : `None. For example: ${part.example}`);
      input.rows = Math.min(8, input.value.split("\n").length);
      reset.hidden = Object.entries(part.usual).every(
        ([key, value]) => JSON.stringify(launch[key] ?? value) === JSON.stringify(value),
      );
      const swapped = facts
        .filter((each) => each.stands_for)
        .map((each) => `${each.value} is the nearest to ${each.stands_for}`);
      fill(source, dotted(reset.hidden ? evidence(facts) : "Set by a person", ...swapped));
    }
    const label = h("label", { for: input.id }, part.title);
    return { draw, element: h("div.plan-row", {}, label, h("div.row", {}, input, reset), source) };
  });

  function draw(plan, launch) {
    shown = { plan, launch };
    for (const row of rows) row.draw(plan, launch);
    const unreadable = plan.unreadable.map(({ source, value }) => warning(`${source} ${value}`));
    fill(
      troubles,
      unreadable,
      plan.trouble && !plan.undecided && warning("No start was found. Name a file or a command."),
    );
    const other = (each) =>
      h(
        "div.row",
        {},
        button("Use", { onclick: () => onStart(line(each)) }),
        h("code", { title: each.source }, line(each)),
      );
    const beside = plan.processes.map((each) => h("code", {}, `${each.name}: ${line(each)}`));
    const others = plan.other_starts.map(other);
    fill(
      start,
      h("span", {}, "Start"),
      h(
        "div.stack",
        {},
        plan.start
          ? [h("code", {}, line(plan.start)), beside]
          : hint(plan.undecided ? "Choose one:" : "No app"),
        plan.undecided
          ? others
          : others.length > 0 && fold("starts", false, "Other starts", h("div.stack", {}, others)),
      ),
      h("small", {}, evidence([plan.start ?? [], plan.processes].flat())),
    );
    const left = plan.unused.map(({ value, source }) => h("p", {}, h("code", {}, source), " ", value));
    fill(
      unused,
      left.length > 0 &&
        fold("unused", false, `Seen and not used (${left.length})`, h("div.stack", {}, left)),
    );
  }

  const elements = rows.map((row) => row.element);
  return {
    element: h("div.plan", {}, troubles, elements.slice(0, -1), start, elements.at(-1), unused),
    draw,
  };
}
