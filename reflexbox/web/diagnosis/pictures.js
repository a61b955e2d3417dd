// What the samples behind a diagnosis look like, by symptom.
import { h } from "../core/dom.js";
import { count, dotted, size } from "../core/format.js";
import { captioned, group, hint, numbered, place } from "../parts/blocks.js";
import { isInProject, shortest } from "../parts/places.js";
import { badge } from "../parts/widgets.js";
import { flameGraph } from "./flame.js";

const MOST = 40;
const titled = (title, content) => content && group(title, null, content);

function slow(session, { samples }) {
  const stacks = samples
    .filter(({ still }) => !still)
    .map(({ frames, cpu = 0, wait = 0 }) => ({ frames, weight: cpu + wait, waiting: wait }));
  const seconds = (micros) => `${(micros / 1e6).toFixed(2)} s`;
  return titled(
    "Where the time goes",
    flameGraph(session, stacks, seconds, "Orange computes, blue waits, grey is a library."),
  );
}

function growing(session, { sites, keepers }) {
  const most = Math.max(...keepers.map(({ bytes }) => bytes), 1);
  const keeper = ({ chain, type, bytes, count: members }) =>
    h(
      "div.item",
      {},
      captioned(h("code", {}, chain), dotted(type, members && `${members.toLocaleString()} more`)),
      h("meter", { value: bytes, max: most }),
      h("span.total", {}, size(bytes)),
    );
  const stacks = sites.map(({ frames, bytes }) => ({ frames, weight: bytes }));
  return [
    titled(
      "What keeps it",
      keepers.length > 0 &&
        h(
          "div.card",
          {},
          keepers
            .toSorted((a, b) => b.bytes - a.bytes)
            .slice(0, 8)
            .map(keeper),
        ),
    ),
    titled("Where it was made", flameGraph(session, stacks, size, "Memory that is new and still alive.")),
  ];
}

function stuck(session, { waiters }) {
  const own = waiters.flatMap((each) => {
    const frame = each.frames.find((frame) => isInProject(frame.file));
    return frame ? [{ ...each, frame, title: `${each.kind ?? "thread"} ${each.name ?? ""}`.trim() }] : [];
  });
  const owners = new Map(
    own.flatMap((each) =>
      [...(each.holds ?? []).map(({ key }) => key), ...(each.is ?? [])].map((key) => [
        `${each.pid} ${key}`,
        each,
      ]),
    ),
  );
  const holderOf = (each) => each.waits && owners.get(`${each.pid} ${each.waits.key}`);
  function inRing(first) {
    let next = holderOf(first);
    for (let steps = 0; next && next !== first && steps < MOST; steps += 1) next = holderOf(next);
    return next === first;
  }
  const node = (each, more) =>
    h(
      "div.node",
      {},
      h("strong", {}, each.title, more > 0 && ` and ${more} more`),
      place(session, shortest(each.frame.file), each.frame.line),
    );
  const alike = Map.groupBy(own, (each) =>
    [each.frame.file, each.frame.line, holderOf(each)?.title].join(" "),
  );
  const rank = ([each]) => (inRing(each) ? 0 : holderOf(each) ? 1 : each.busy ? 2 : 3);
  const row = ([each, ...more]) =>
    h(
      "div.waiting",
      { "data-ring": inRing(each) },
      node(each, more.length),
      each.busy
        ? h("span.hint", {}, "is busy")
        : h("div.arrow", {}, "waits", each.waits?.name && [" for ", h("code", {}, each.waits.name)]),
      holderOf(each) ? node(holderOf(each)) : h("small", {}, each.state ?? each.waits?.type ?? ""),
      inRing(each) && badge("deadlock", "bad"),
    );
  const rows = [...alike.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MOST);
  return titled("Who waits for whom", rows.length > 0 && h("div.stack", {}, rows.map(row)));
}

async function fails(session, { runs }) {
  const [failed, passed] = [true, false].map((wanted) =>
    runs.filter((run) => Boolean(run.failed) === wanted),
  );
  if (!failed.length || !passed.length) return null;
  const taken = (some, file) => new Set(some.flatMap(({ lines }) => lines[file] ?? []));
  const files = [...new Set(failed.flatMap(({ lines }) => Object.keys(lines)))].filter((file) =>
    isInProject(file),
  );
  const only = files.map((file) => [
    shortest(file),
    [...taken(failed, file).difference(taken(passed, file))].sort((a, b) => a - b),
  ]);
  async function card([path, numbers]) {
    const { lines, offset } = await session.get("/source", { path, offset: numbers[0] });
    function row(line) {
      const link = { href: session.link("files", { path, line }) };
      const pieces = lines[line - offset]?.map(([, text]) => text);
      return h("div.line", { "data-change": "removed" }, numbered(line, link, pieces));
    }
    return h(
      "div.fold",
      {},
      h("p.strip", {}, h("code.clipped", {}, path)),
      h("div.lines.excerpt.only", {}, numbers.slice(0, MOST).map(row)),
    );
  }
  const cards = await Promise.all(
    only
      .filter(([, numbers]) => numbers.length)
      .slice(0, 8)
      .map(card),
  );
  const beside = hint(
    `${count(failed.length, "failing run")} beside ${count(passed.length, "passing one")}.`,
  );
  return titled("Lines that only the failing runs took", cards.length > 0 && [cards, beside]);
}

export const PICTURES = { stuck, slow, growing, fails };
