// What was allocated since the first look and is still alive: where it was made, and the names that lead to it.

const { Inspector } = require("../inspector.cjs");
const { byFile, Coverage } = require("./coverage.cjs");
const { Heap, TOO_LARGE } = require("./heap.cjs");
const { frameAt, isProbe } = require("./places.cjs");
const { Past, Tree } = require("./tree.cjs");

const SAMPLE_BYTES = 2_048;
const SITES = 200;
const LONGEST_CHAIN = 24;
const LOADING = /^node:internal\/(modules|bootstrap)/;

const pastOf = (heap) => heap && new Past(heap);

function watch() {
  const inspector = new Inspector();
  const coverage = new Coverage();
  const past = pastOf(Heap.take());
  inspector.call("HeapProfiler.startSampling", { samplingInterval: SAMPLE_BYTES });

  function finish(_, isWanted) {
    try {
      const heap = isWanted && past && Heap.take(); // which collects the garbage, and so comes first
      const { profile } = inspector.call("HeapProfiler.stopSampling");
      const largest = [...sites(profile.head, [])]
        .sort((one, other) => other.bytes - one.bytes)
        .slice(0, SITES);
      const lines = byFile(coverage.take());
      return {
        sites: largest,
        ...(heap && growth(heap, past, inspector)),
        runs: [{ lines }],
        unseen: heap ? [] : [TOO_LARGE],
      };
    } finally {
      coverage.stop();
      inspector.session.disconnect();
    }
  }
  return { finish };
}

/** What loading a module makes is no growth, and neither is what the probe makes. */
function* sites({ callFrame, selfSize, children }, callers) {
  if (isProbe(callFrame.url)) return;
  const stack = [callFrame, ...callers];
  if (selfSize && !LOADING.test(stack.find(({ url }) => url)?.url))
    yield { bytes: selfSize, frames: stack.slice(0, 40).map((place) => ({ ...frameAt(place), about: 1 })) };
  for (const child of children) yield* sites(child, stack);
}

/** By node, the bytes that are new below it, less those that are gone. */
function weigh(heap, { parents, labels, order }, past) {
  const totals = new Float64Array(heap.count);
  const children = new Map();
  let replaced = 0;
  past.gone(heap, (node, label, bytes) => {
    let heir = node; // of a variable that was given a new value, that value
    if (label)
      heap.edges(node, (child) => (heir = parents[child] === node && labels[child] === label ? child : heir));
    totals[heir] -= bytes;
    replaced += bytes;
  });
  for (const node of order.slice(1).reverse()) {
    if (heap.id(node) > past.lastId && !["code", "object shape"].includes(heap.type(node)))
      totals[node] += heap.size(node);
    if (totals[node] <= 0 || heap.type(node) === "code") continue;
    totals[parents[node]] += totals[node];
    if (!children.has(parents[node])) children.set(parents[node], []);
    children.get(parents[node]).push(node);
  }
  return { totals, children, replaced };
}

/** The growth is followed down to where it spreads out. */
function growth(heap, past, inspector) {
  const tree = new Tree(heap);
  const { parents, labels } = tree;
  const { totals, children, replaced } = weigh(heap, tree, past);
  /** A snapshot does not name the variables of a block, but the closure that leads to one knows them. */
  const variableOf = (value) => {
    let closure = parents[value];
    while (closure && heap.type(closure) !== "closure") closure = parents[closure];
    const [scopes, id] = [inspector.inside(inspector.inHeap(heap.id(closure))).Scopes, `${heap.id(value)}`];
    const isIt = ({ value: { objectId } = {} }) =>
      objectId && inspector.call("HeapProfiler.getHeapObjectId", { objectId })?.heapSnapshotObjectId === id;
    const name = inspector.variablesIn(scopes, /^(Block|Catch)/).find(isIt)?.name;
    return name ? `.${name}` : "";
  };
  const found = [];
  const follow = (node, names, holder, depth) => {
    const below = children.get(node) ?? [];
    const heavy = below.filter(
      (child) => totals[child] >= Math.max(totals[0] / 10, names.length && totals[node] / 4),
    );
    const isValue = heap.type(node) === "object" && !heap.name(node).startsWith("system");
    const type = isValue ? heap.name(node) : holder;
    // A list would go on and on. Node's own tree of modules does not.
    const isLinked = names.length > 1 && names.at(-1) === names.at(-2) && !names.includes(".mainModule");
    if (heavy.length && depth < LONGEST_CHAIN && !isLinked) {
      for (const child of heavy) {
        // A variable is known by its own name, whatever closure leads to it.
        const isScope = heap.name(node).startsWith("system / Context");
        if (isScope && !labels[child] && heap.type(child) === "object") labels[child] = variableOf(child);
        const before = isScope && labels[child] ? [] : names;
        follow(child, labels[child] ? [...before, labels[child]] : before, type, depth + 1);
      }
    } else if (names.length) {
      const kindOf = (child) => (heap.type(child) === "object" ? heap.name(child) : heap.type(child));
      const kinds = new Map();
      for (const child of below) kinds.set(kindOf(child), (kinds.get(kindOf(child)) ?? 0) + totals[child]);
      const [of = ""] = [...kinds.keys()].sort((one, other) => kinds.get(other) - kinds.get(one));
      const count = below.filter((child) => kindOf(child) === of).length;
      found.push({
        chain: names
          .join("")
          .slice(1)
          .replace(/^.*\/(.+?)\.exports\./, "$1: ")
          .replace(/^_?process\.mainModule.*\.exports\./, "exports."),
        type,
        bytes: totals[node],
        count,
        of,
        linked: isLinked,
      });
    }
  };
  follow(0, [], "", 0);
  return { keepers: found, balances: [{ net: totals[0], replaced, exact: 1 }] };
}

module.exports = { watch };
