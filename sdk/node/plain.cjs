// Any value as JSON of bounded size.

const { types } = require("node:util");

const DEPTH = 6;
const ITEMS = 100;
const CHARACTERS = 16_000;

function plain(root) {
  let room = CHARACTERS;

  function members(entries, size, parents) {
    const kept = [];
    for (const [key, item] of entries) {
      if (kept.length === ITEMS || room <= 0) return [...kept, ["…", `… ${size - kept.length} more`]];
      kept.push([walk(String(key), parents), walk(item, parents) ?? null]);
    }
    return kept;
  }

  function* properties(object, keys) {
    for (const key of keys) yield [key, object[key]];
  }

  function walk(value, parents) {
    room -= 4;
    if (typeof value === "string") {
      const kept = value.slice(0, Math.max(room, 40));
      room -= kept.length;
      return kept === value ? value : `${kept}… (${value.length} long)`;
    }
    if (typeof value === "function") return `[function ${value.name}]`;
    if (value == null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object") return walk(String(value), parents);
    if (parents.includes(value)) return "[circular]";
    if (parents.length >= DEPTH) return "…";
    const inside = [...parents, value];
    if (types.isNativeError(value) || types.isRegExp(value)) return walk(String(value), inside);
    if (Array.isArray(value) || types.isTypedArray(value) || types.isSet(value)) {
      const indexed = types.isSet(value) ? Array.from(value).entries() : value.entries();
      return members(indexed, value.length ?? value.size, inside).map(([, item]) => item);
    }
    if (types.isMap(value)) return Object.fromEntries(members(value, value.size, inside));
    if (typeof value.toJSON === "function") return walk(value.toJSON(), inside);
    const keys = Object.keys(value);
    return Object.fromEntries(members(properties(value, keys), keys.length, inside));
  }

  try {
    return walk(root, []);
  } catch {
    return "[unreadable]";
  }
}

function textOf(value) {
  const simple = typeof value === "string" ? value : plain(value);
  return typeof simple === "string" ? simple : String(JSON.stringify(simple));
}

module.exports = { plain, textOf };
