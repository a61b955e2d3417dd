import { fill, h } from "../core/dom.js";
import { count, dollars } from "../core/format.js";
import { ask, checkbox, codeInput, field, numberInput } from "../parts/forms.js";

/** Asks what to review, and shows the estimate before anything is spent. */
export function startReview(session) {
  const files = codeInput({ placeholder: "The whole project", onchange: estimate });
  const budget = numberInput(null, { min: 0.01, step: "any", placeholder: "Default" });
  const shell = checkbox(
    "Reproduce findings by running code in throwaway forks",
    session.info.grants.includes("shell"),
  );
  shell.input.onchange = estimate;
  const cost = h("p.hint", { role: "status" }, "Estimating…");
  const wanted = () => ({
    scope: { files: files.value.split(/\s*,\s*/).filter(Boolean) },
    shell: shell.input.checked,
    budget: budget.valueAsNumber || null,
  });
  function estimate() {
    const told = ({ files, estimate: { low_usd: low, high_usd: high } }) =>
      `${count(files.length, "file")}, at an estimated ${dollars(low)} to ${dollars(high)}.`;
    session
      .post("/reviews/plan", wanted())
      .then(told, (error) => error.message)
      .then((text) => fill(cost, text));
  }
  estimate();
  const scope = h(
    "div.pair",
    {},
    field("Files or folders", files, "Separated by commas."),
    field("Budget ($)", budget),
  );
  ask("Review the code", [scope, shell.element, cost], "Start review", async () => {
    const { id } = await session.post("/reviews", wanted());
    location.hash = session.link("reviews", { id });
  });
}
