import { fill, h } from "../core/dom.js";
import { dialog } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { action, button, report } from "../parts/widgets.js";

/** The questions that wait for a person. A yes can be given only with the detail in sight. */
export function approvalsBar(session) {
  const element = h("div.approvals", { role: "status" });
  const approvals = new Map();

  async function decide({ id, question, detail }) {
    const answer = await dialog(
      "Approval needed",
      h("div.stack.wide", {}, h("p", {}, question), h("pre.output", { tabindex: 0 }, detail)),
      button("Later", { type: "submit" }),
      button("Deny", { type: "submit", value: "no" }),
      button("Approve", { type: "submit", look: "primary", value: "yes" }),
    );
    if (answer) await session.post(`/approvals/${id}`, { approve: answer === "yes" });
  }

  function note(approval) {
    approvals.set(approval.id, approval);
    const pending = [...approvals.values()].filter(({ state }) => state === "pending");
    const row = (each) =>
      h(
        "p.row",
        {},
        icon("alert"),
        h("span.grow", {}, each.question),
        button("Decide", { "data-needs": "own", onclick: action(() => decide(each)) }),
      );
    fill(element, pending.map(row));
  }

  session.on("approval", note);
  session.get("/approvals", { state: "pending" }).then((found) => {
    for (const each of found) if (!approvals.has(each.id)) note(each);
  }, report);
  return element;
}
