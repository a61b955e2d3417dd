// V8's snapshot of the heap, as a graph.

const { getHeapSnapshot, getHeapStatistics } = require("node:v8");

const MOST_BYTES = 150e6;
/** Reading a snapshot takes several times the heap's own size. */
const TOO_LARGE = `Node's heap is over ${MOST_BYTES / 1e6} MB, too large to walk.`;

class Heap {
  /** Nothing if it is too large. */
  static take() {
    if (getHeapStatistics().used_heap_size > MOST_BYTES) return undefined;
    return new Heap(JSON.parse(getHeapSnapshot().read())); // the first read writes all of it
  }

  constructor({ snapshot: { meta, node_count }, nodes, edges, strings, locations }) {
    const field = (name) => {
      const [offset, width] = [meta.node_fields.indexOf(name), meta.node_fields.length];
      return (node) => nodes[node * width + offset];
    };
    const [type, name, edgeCount] = ["type", "name", "edge_count"].map(field);
    const firsts = new Uint32Array(node_count + 1);
    for (let node = 0; node < node_count; node++) firsts[node + 1] = firsts[node] + 3 * edgeCount(node);
    this.count = node_count;
    this.id = field("id");
    this.size = field("self_size");
    this.type = (node) => meta.node_types[0][type(node)];
    this.name = (node) => strings[name(node)];
    /** Calls `visit(node, scriptId, place)` for each function and generator, with where its code starts. */
    this.located = (visit) => {
      const fields = meta.location_fields;
      const [node, script, line, column] = ["object_index", "script_id", "line", "column"].map((name) =>
        fields.indexOf(name),
      );
      for (let at = 0; at < locations.length; at += fields.length)
        visit(
          locations[at + node] / meta.node_fields.length,
          `${locations[at + script]}`,
          `${locations[at + line]}:${locations[at + column]}`,
        );
    };
    /** Calls `visit(child, kind, name)` for each reference of a node. */
    this.edges = (node, visit) => {
      for (let edge = firsts[node]; edge < firsts[node + 1]; edge += 3) {
        const kind = meta.edge_types[0][edges[edge]];
        const label = kind === "element" || kind === "hidden" ? edges[edge + 1] : strings[edges[edge + 1]];
        visit(edges[edge + 2] / meta.node_fields.length, kind, label);
      }
    };
  }
}

module.exports = { Heap, TOO_LARGE };
