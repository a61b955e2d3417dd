// Values as short text. `util.inspect` would run custom inspectors and some getters, and walk all of a large object.

const { types } = require("node:util");
const { Inspector } = require("./inspector.cjs");

const CHARACTERS = 200;
const INLINE = 6;
const CHILDREN = 20;
const HTTP_FIELDS = ["method", "url", "body", "params", "query", "statusCode"];
const GETTER = Symbol("getter");
const PRIVATE = /^class\b.*\.#[\w$]/s;

const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
const isList = (value) => Array.isArray(value) || types.isTypedArray(value);
const typedLength = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), "length").get;

const privateClasses = new WeakMap();
let inspector;

/** Whether the class of this prototype, or one above it, seems to declare a `#field`. */
function declaresPrivate(prototype) {
  if (!isObject(prototype) || types.isProxy(prototype)) return false;
  if (!privateClasses.has(prototype)) {
    const kind = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
    const source = typeof kind === "function" ? Function.prototype.toString.call(kind) : "";
    privateClasses.set(prototype, PRIVATE.test(source) || declaresPrivate(Object.getPrototypeOf(prototype)));
  }
  return privateClasses.get(prototype);
}

/** Only V8's inspector can read them, which takes too long to ask of every object. */
function privateFields(object) {
  if (types.isProxy(object) || !declaresPrivate(Object.getPrototypeOf(object))) return [];
  inspector ??= new Inspector();
  return inspector.privateFields(object);
}

/** A property, own or inherited, unless reading it would run the app's code. */
function peek(object, key, behindProxy = undefined) {
  for (let owner = object; isObject(owner); owner = Object.getPrototypeOf(owner)) {
    if (types.isProxy(owner)) return behindProxy;
    const found = Object.getOwnPropertyDescriptor(owner, key);
    if (found) return "value" in found ? found.value : GETTER;
  }
}

function textAt(object, key) {
  const value = peek(object, key);
  return typeof value === "string" ? value : "";
}

/** Node's own errors have a getter for their constructor. */
const className = (value) =>
  textAt(peek(value, "constructor"), "name") || (types.isNativeError(value) ? "Error" : "Object");

/** Sorts an instance's fields: first what one asks of a request or a response, and last what is private by custom. */
function rank(kind, name) {
  const place = /^(IncomingMessage|ServerResponse)$/.test(kind) ? HTTP_FIELDS.indexOf(name) : -1;
  return place < 0 ? HTTP_FIELDS.length + Number(name.startsWith("_")) : place;
}

/** How many members there are, and the first `limit` as `[name, value]`. */
function members(value, limit) {
  if (isList(value)) {
    const size = Array.isArray(value) ? value.length : typedLength.call(value);
    return [
      size,
      Array.from({ length: Math.min(size, limit) }, (_, index) => [`${index}`, peek(value, index)]),
    ];
  }
  const { prototype } = (types.isMap(value) && Map) || (types.isSet(value) && Set) || {};
  if (prototype) {
    const first = [];
    for (const [key, item] of prototype.entries.call(value)) {
      if (first.length === limit) break;
      first.push([types.isMap(value) ? preview(key, 0) : `${first.length}`, item]);
    }
    return [Reflect.get(prototype, "size", value), first];
  }
  const keys = Object.keys(value);
  const kind = className(value);
  if (kind !== "Object") keys.sort((one, other) => rank(kind, one) - rank(kind, other));
  const hidden = privateFields(value);
  const first = [...keys.slice(0, limit).map((key) => [key, peek(value, key)]), ...hidden];
  return [keys.length + hidden.length, first.slice(0, limit)];
}

/** The text of a value that has no members worth showing. */
function atom(value) {
  if (value === GETTER) return "[getter]";
  if (typeof value === "string")
    return (
      JSON.stringify(value.slice(0, CHARACTERS)) +
      (value.length > CHARACTERS ? `…(${value.length} long)` : "")
    );
  if (typeof value === "bigint") return `${value}n`;
  if (!isObject(value)) return String(value);
  if (types.isProxy(value)) return "Proxy";
  if (typeof value === "function") return `[${`function ${textAt(value, "name")}`.trim()}]`;
  if (types.isUint8Array(value) && className(value) === "Buffer") {
    const start = Buffer.copyBytesFrom(value, 0, CHARACTERS).toString();
    if (/^[^\p{Cc}\ufffd]+.?$/u.test(start.replace(/\s/g, " ")))
      return `Buffer(${typedLength.call(value)}) ${JSON.stringify(start)}`;
  }
  if (types.isDate(value)) return Date.prototype.toJSON.call(new Date(value)) ?? "Invalid Date";
  if (types.isRegExp(value)) return `/${Reflect.get(RegExp.prototype, "source", value)}/`;
  if (types.isNativeError(value))
    return `${className(value)}: ${textAt(value, "message").slice(0, CHARACTERS)}`;
  if (types.isGeneratorObject(value)) return "Generator";
  if (types.isModuleNamespaceObject(value)) return "Module";
  if (types.isPromise(value) || types.isBoxedPrimitive(value)) return className(value);
}

function preview(value, depth = 2) {
  const simple = atom(value);
  if (simple !== undefined) return simple;
  const name = className(value);
  if (!depth) return Array.isArray(value) ? `Array(${value.length})` : name === "Object" ? "{…}" : name;
  const [size, first] = members(value, INLINE);
  const bare = isList(value) || types.isSet(value);
  const arrow = types.isMap(value) ? " =>" : ":";
  const parts = first.map(([key, item]) => `${bare ? "" : `${key}${arrow} `}${preview(item, depth - 1)}`);
  if (size > INLINE) parts.push(`… ${size - INLINE} more`);
  const prefix = name === "Object" || name === "Array" ? "" : `${name} `;
  return isList(value) ? `${prefix}[${parts.join(", ")}]` : `${prefix}{${parts.join(", ")}}`;
}

/** A variable of a crash report. It has children where its text leaves something out. */
function variable(name, value, levels = 1) {
  const text = preview(value, levels + 1);
  if (!levels || atom(value) !== undefined || !/…|Array\(/.test(text)) return { name, value: text };
  const children = members(value, CHILDREN)[1].map(([key, item]) => variable(key, item, levels - 1));
  return { name, value: preview(value, 1), children };
}

/** Whether one of a frame's scopes is a module's, or a block around the function, which is where Vite puts a module. */
function isOuter(scopes, index) {
  const own = scopes.findIndex(({ type }) => type === "local");
  return scopes[index].type === "module" || (scopes[index].type === "block" && own >= 0 && own < index);
}

/** Whether a name at a file's top level says nothing of its state: a function, or what Node or a compiler put there. */
function isPlumbing(name, type) {
  return type === "function" || /^(exports|module|__\w+|import_\w+|\w+_exports)$/.test(name);
}

module.exports = {
  GETTER,
  className,
  isObject,
  isOuter,
  isPlumbing,
  peek,
  preview,
  privateFields,
  rank,
  textAt,
  variable,
};
