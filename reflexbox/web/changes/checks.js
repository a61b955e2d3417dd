// What a proof found beyond its command's two runs.
import { h } from "../core/dom.js";
import { count, size } from "../core/format.js";
import { output, place } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { fileDiff } from "./diff.js";

const tally = ({ passed, failed, skipped }) =>
  `${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`;
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const check = (tone, title, ...text) =>
  h(
    `div.item.check.${tone}`,
    {},
    icon(tone === "good" ? "check" : "alert"),
    h("strong", {}, title),
    h("div.grow", {}, text),
  );

export function checkList(session, { with_app: withApp, suite, runs, measure, altered, hunks, needless }) {
  const amount = (numbers) =>
    measure.quantity === "time" ? `${median(numbers).toFixed(2)} s` : size(median(numbers));
  const isWorse = suite && (suite.worse || suite.broken.length > 0 || !suite.ran);
  const rows = [
    withApp && check("good", "With the app", "It ran on both sides, with its services."),
    runs &&
      check(
        runs.failed_before && !runs.failed_after ? "good" : "bad",
        "Repeats",
        `It failed ${runs.failed_before} of ${runs.before} times before, and ${runs.failed_after} of ${runs.after} after.`,
      ),
    suite &&
      check(
        isWorse ? "bad" : "good",
        "The project's tests",
        `Before: ${tally(suite.before)}. After: ${tally(suite.after)}. `,
        suite.broken.length > 0 && `Broken: ${suite.broken.join(", ")}.`,
        isWorse && suite.output && output(session, suite.output),
      ),
    measure &&
      check(
        measure.beyond_noise ? "good" : "bad",
        measure.quantity === "time" ? "Time" : "Memory",
        `${amount(measure.before)} before and ${amount(measure.after)} after, ${measure.beyond_noise ? "beyond" : "within"} the noise.`,
      ),
    hunks !== null &&
      check(
        needless.length ? "busy" : "good",
        "Each hunk",
        needless.length
          ? "The test passes without: "
          : `The test needs ${hunks === 1 ? "the one hunk" : `all ${count(hunks, "hunk")}`}.`,
        needless.map(({ path, line }) => [place(session, path, line), " "]),
      ),
    altered.length > 0 &&
      check(
        "busy",
        "For you to judge",
        "The change alters these tests or their settings.",
        altered.map((file, n) => fileDiff(session, file, n)),
      ),
  ].filter(Boolean);
  return rows.length > 0 && h("div.card", { role: "group", "aria-label": "Checks" }, rows);
}
