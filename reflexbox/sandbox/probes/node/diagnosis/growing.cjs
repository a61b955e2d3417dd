// What was allocated since the first look and is still alive: where it was made, and the names that lead to it.

const { Inspector } = require("../inspector.cjs");
const { byFile, Coverage } = require("./coverage.cjs");
const { Heap, TOO_LARGE } = require("./heap.cjs");
const { frameAt, isProbe } = require("./places.cjs");

const SAMPLE_BYTES = 2_048;
const SITES = 200;
const LONGEST_CHAIN = 24;
const LOADING = /^node:internal\/(modules|bootstrap)/;

function watch() {
  const inspector = new Inspector();
  const coverage = new Coverage();
  const lastOld = lastId(Heap.take());
  inspector.call("HeapProfiler.startSampling", { samplingInterval: SAMPLE_BYTES });

  function finish(_, isWanted) {
    try {
      const heap = isWanted && lastOld && Heap.take(); // which collects the garbage, and so comes first
      const { profile } = inspector.call("HeapProfiler.stopSampling");
      const largest = [...sites(profile.head, [])]
        .sort((one, other) => other.bytes - one.bytes)
        .slice(0, SITES);
      const lines = byFile(coverage.take());
      return {
        sites: largest,
        keepers: heap ? keepers(heap, lastOld, inspector) : [],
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

function lastId(heap) {
  let last = 0;
  for (let node = 0; node < heap?.count; node++) if (heap.id(node) % 2) last = Math.max(last, heap.id(node));
  return last;
}

/** What loading a module makes is no growth, and neither is what the probe makes. */
function* sites({ callFrame, selfSize, children }, callers) {
  if (isProbe(callFrame.url)) return;
  const stack = [callFrame, ...callers];
  if (selfSize && !LOADING.test(stack.find(({ url }) => url)?.url))
    yield { bytes: selfSize, frames: stack.slice(0, 40).map((place) => ({ ...frameAt(place), about: 1 })) };
  for (const child of children) yield* sites(child, stack);
}

/** Each object goes under the shortest way to it. The new bytes are followed down to where they spread out. */
function keepers(heap, lastOld, inspector) {
  const parents = new Int32Array(heap.count).fill(-1);
  const labels = new Array(heap.count).fill("");
  const order = [0];
  parents[0] = 0;
  const later = []; // V8's own roots reach much by ways that have no names
  for (let index = 0; index < order.length || later.length; index++) {
    if (index === order.length) order.push(later.shift());
    const node = order[index];
    heap.edges(node, (child, kind, name) => {
      if (parents[child] >= 0 || kind === "weak") return;
      parents[child] = node;
      labels[child] = kind === "property" || kind === "context" ? `.${name}` : "";
      (heap.type(child) === "synthetic" ? later : order).push(child);
    });
  }
  const totals = new Float64Array(heap.count);
  const children = new Map();
  for (const node of order.slice(1).reverse()) {
    if (heap.id(node) > lastOld && !["code", "object shape"].includes(heap.type(node)))
      totals[node] += heap.size(node);
    if (!totals[node] || heap.type(node) === "code") continue;
    totals[parents[node]] += totals[node];
    if (!children.has(parents[node])) children.set(parents[node], []);
    children.get(parents[node]).push(node);
  }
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
  return found;
}

module.exports = { watch };
