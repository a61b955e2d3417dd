// A heap as a tree, with each object under the shortest way to it, and what of an earlier tree is gone.

class Tree {
  /** `order` has the nodes, each after its parent. A label is the name that leads to a node, if there is one. */
  constructor(heap) {
    const parents = new Int32Array(heap.count).fill(-1);
    const labels = new Array(heap.count).fill("");
    const order = [0];
    parents[0] = 0;
    const later = []; // V8's own roots reach much by ways that have no names
    for (let index = 0; index < order.length || later.length; index++) {
      if (index === order.length) order.push(later.shift());
      const node = order[index];
      heap.edges(node, (child, kind, name) => {
        if (parents[child] >= 0 || kind === "weak" || isOurs(heap, child)) return;
        if (heap.type(node) === "synthetic" && `${name}`.includes("DevTools")) return; // the debugger's handles
        parents[child] = node;
        labels[child] = kind === "property" || kind === "context" ? `.${name}` : "";
        (heap.type(child) === "synthetic" ? later : order).push(child);
      });
    }
    Object.assign(this, { parents, labels, order });
  }
}

const isOurs = (heap, node) => heap.type(node) === "object" && heap.name(node).startsWith("Reflexbox");
const isData = (heap, node) => heap.id(node) % 2 === 1 && !["code", "object shape"].includes(heap.type(node));

/** What is kept of the first snapshot. It lives in the heap itself, where it is passed over by this name. */
class ReflexboxPast {
  #ids;
  #sizes;
  #parents;
  #labels;
  #order;
  lastId = 0;

  constructor(heap) {
    const tree = new Tree(heap);
    this.#ids = Uint32Array.from(tree.parents, (_, node) => heap.id(node));
    this.#sizes = Float64Array.from(tree.parents, (_, node) => (isData(heap, node) ? heap.size(node) : 0));
    [this.#parents, this.#labels, this.#order] = [tree.parents, tree.labels, Int32Array.from(tree.order)];
    for (const id of this.#ids) if (id % 2) this.lastId = Math.max(this.lastId, id);
  }

  /** Calls `visit(node, label, bytes)` for what is gone, with the node of `heap` that led to it. */
  gone(heap, visit) {
    const nodes = new Map();
    for (let node = 0; node < heap.count; node++)
      if (heap.id(node) <= this.lastId) nodes.set(heap.id(node), node);
    for (const old of this.#order.toReversed()) {
      if (!this.#sizes[old] || nodes.has(this.#ids[old])) continue;
      const parent = this.#parents[old];
      if (nodes.has(this.#ids[parent]))
        visit(nodes.get(this.#ids[parent]), this.#labels[old], this.#sizes[old]);
      else this.#sizes[parent] += this.#sizes[old];
    }
  }
}

module.exports = { Past: ReflexboxPast, Tree };
