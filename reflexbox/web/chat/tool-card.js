import { fill, h } from "../core/dom.js";
import { icon } from "../parts/icons.js";
import { linkPlaces } from "../parts/places.js";
import { spinner } from "../parts/widgets.js";

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** A tool call, folded to one line. `settle(result)` adds its result, or with none says that it never came. */
export function toolCard(session, call) {
  const args = Object.entries(call.arguments ?? {});
  const { path, command, query, pattern } = call.arguments ?? {};
  const gist = asText(command ?? query ?? pattern ?? path ?? args[0]?.[1] ?? "");
  const [mark, output] = [h("span.mark", {}, spinner()), h("div")];
  const argument = ([name, value]) => {
    const text = asText(value);
    const content =
      name === "path" ? h("a.place", { href: session.link("files", { path: text }) }, text) : text;
    return [h("dt", {}, name), h("dd", { "data-argument": name }, h("pre", {}, content))];
  };
  const element = h(
    "details.tool",
    {},
    h("summary", {}, icon("chevron"), h("strong", {}, call.name), h("code.clipped", {}, gist), mark),
    args.length > 0 && h("dl", {}, args.map(argument)),
    output,
  );
  function settle(result) {
    const failed = !result || result.is_error;
    const unproven = call.name === "prove_fix" && result?.text.match(/^NOT (REPRODUCED|FIXED)/)?.[0];
    element.classList.toggle("failed", Boolean(failed || unproven));
    fill(mark, icon(failed || unproven ? "alert" : "check")).title = failed ? "Failed" : unproven || "Done";
    fill(
      output,
      h("pre", {}, result ? linkPlaces(session, result.text) : "The run ended before the result came."),
    );
  }
  return { element, settle };
}
