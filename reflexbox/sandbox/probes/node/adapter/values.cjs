// V8's remote objects as DAP variables. V8 describes them without running a getter, a proxy's trap or an iterator.

const { isOuter, isPlumbing, rank } = require("../preview.cjs");

const ITEMS = 100;
const CHARACTERS = 10_000;
const LISTS = ["array", "typedarray"];
const INTERNALS = {
  "[[PromiseState]]": "state",
  "[[PromiseResult]]": "result",
  "[[Target]]": "target",
  "[[PrimitiveValue]]": "value",
};
const LEAVES = ["date", "regexp", "arraybuffer", "generator", "iterator"];

// These run in the app, so that listing a huge collection does not send all of it.
const FIRST_ITEMS = `function () {
  const items = { __proto__: null };
  for (let index = 0; index < ${ITEMS}; index++) {
    const item = Object.getOwnPropertyDescriptor(this, index);
    if (item) Object.defineProperty(items, index, item);
  }
  return items;
}`;
const FIRST_ENTRIES = `function (kind) {
  const items = [];
  for (const [key, value] of (kind === "map" ? Map : Set).prototype.entries.call(this)) {
    if (items.push(key, value) >= ${2 * ITEMS}) break;
  }
  return items;
}`;

/** What tells of Node's own classes, whose fields are machinery. */
const CONTENTS = {
  URL: "function () { return { href: this.href }; }",
  URLSearchParams: "function () { return [...this].map(([name, value]) => name + '=' + value); }",
  Headers: "function () { return Object.fromEntries(this); }",
  Buffer: `function () {
    const text = this.toString("utf8", 0, ${CHARACTERS});
    const isText = /^[^\\p{Cc}\\ufffd]*.?$/u.test(text.replace(/\\s/g, " "));
    return { length: this.length, ...(isText ? { text } : { hex: this.toString("hex", 0, ${ITEMS}) }) };
  }`,
};

const headline = (description) => description.split(/\n\s+at /)[0];
const sizeOf = ({ description }) => Number(/\((\d+)\)$/.exec(description)?.[1]);

/** One value inside a preview: V8 gives it as text, in `value` or in `description`. */
function brief({ type, subtype, value, description = value }) {
  if (type === "accessor") return "[getter]";
  if (type === "function") return "[function]";
  if (type === "string") return JSON.stringify(description);
  if (subtype === "error") return headline(description);
  return description === "Object" ? "{…}" : description;
}

function describe(remote) {
  const { type, subtype, value, description, preview } = remote;
  if (type === "string")
    return (
      JSON.stringify(value.slice(0, CHARACTERS)) +
      (value.length > CHARACTERS ? `…(${value.length} long)` : "")
    );
  if (type === "function") {
    if (description === "function () { [native code] }") return "[bound or native function]";
    const [, kind = "function", name = ""] =
      /^(?:async )?(class|function)\b[\s*]*([\w$]*)/.exec(description) ?? [];
    return `[${`${kind} ${name}`.trim()}]`;
  }
  if (type !== "object" || subtype === "null") return description ?? String(value);
  if (subtype === "error") return headline(description);
  if (!preview || ["date", "regexp"].includes(subtype)) return description;
  const joined = (parts) => [...parts, ...(preview.overflow ? ["…"] : [])].join(", ");
  if (LISTS.includes(subtype)) {
    const items = preview.properties.filter(({ name }) => /^\d+$/.test(name)).map(brief);
    const shown = items.length > 10 ? [...items.slice(0, 10), "…"].join(", ") : items.join(", ");
    return `${items.length > 10 || subtype !== "array" ? `${description} ` : ""}[${shown}]`;
  }
  const parts = ["map", "set"].includes(subtype)
    ? (preview.entries ?? []).map(({ key, value }) =>
        key ? `${brief(key)} => ${brief(value)}` : brief(value),
      )
    : preview.properties.map(
        (property) => `${property.name.replace(/\[\[\w+?([A-Z][a-z]+)\]\]/, "$1")}: ${brief(property)}`,
      );
  return `${description === "Object" ? "" : `${description} `}{${joined(parts)}}`;
}

/** The references handed out during one stop. */
class Values {
  #inspector;
  #listers = [];

  constructor(inspector) {
    this.#inspector = inspector;
  }

  /** A `variablesReference` for whatever `list` resolves to. */
  refer(list) {
    return this.#listers.push(list);
  }

  list(reference) {
    if (!this.#listers[reference - 1]) throw new Error("That value belongs to an earlier stop.");
    return this.#listers[reference - 1]();
  }

  variable(name, remote) {
    if (!remote) return { name, value: "[getter]", variablesReference: 0 };
    const bareError =
      remote.subtype === "error" &&
      remote.preview?.properties.every(({ name }) => /^(stack|message)$/.test(name));
    const opens =
      remote.type === "object" && remote.objectId && !bareError && !LEAVES.includes(remote.subtype);
    return {
      name,
      value: describe(remote),
      type: remote.subtype === "proxy" ? "Proxy" : (remote.className ?? remote.subtype ?? remote.type),
      variablesReference: opens ? this.refer(() => this.#children(remote)) : 0,
    };
  }

  /** The variables of nested scopes, innermost first, where an inner name hides an outer one. */
  async ofScopes(scopes) {
    const lists = await Promise.all(scopes.map(({ object }) => this.#properties(object)));
    const topLevel = (list, index) => isOuter(scopes, index) || list.some(({ name }) => name === "__dirname");
    const seen = new Set();
    return lists
      .map((list, index) =>
        topLevel(list, index) ? list.filter(({ name, value }) => !isPlumbing(name, value?.type)) : list,
      )
      .map((list) => list.filter(({ name }) => !seen.has(name) && seen.add(name)))
      .reverse()
      .flat()
      .map(({ name, value }) => this.variable(name, value ?? { type: "undefined" }));
  }

  /** A copy of the handle that has a preview, which the handles in a call frame lack. */
  async previewed(remote) {
    return remote.type === "object" && remote.objectId
      ? this.#apply(remote, "function () { return this; }")
      : remote;
  }

  async #apply({ objectId }, functionDeclaration, ...values) {
    const request = { objectId, functionDeclaration, silent: true, generatePreview: true };
    const reply = await this.#inspector.call("Runtime.callFunctionOn", {
      ...request,
      arguments: values.map((value) => ({ value })),
    });
    return reply.result;
  }

  async #properties({ objectId }) {
    const request = { objectId, ownProperties: true, generatePreview: true };
    const found = await this.#inspector.call("Runtime.getProperties", request);
    const internals = (found.internalProperties ?? [])
      .filter(({ name }) => name in INTERNALS)
      .map(({ name, value }) => ({ name: INTERNALS[name], value }));
    return [
      ...found.result.filter(({ symbol }) => !symbol),
      ...(found.privateProperties ?? []),
      ...internals,
    ];
  }

  async #children(remote) {
    const { subtype } = remote;
    const contents = CONTENTS[remote.className.replace(/^_/, "")];
    const told = contents && (await this.#apply(remote, contents));
    if (told?.type === "object" && told.subtype !== "error") return this.#children(told);
    const more = sizeOf(remote) - ITEMS;
    const rest = more > 0 ? [{ name: "…", value: `${more} more`, variablesReference: 0 }] : [];
    if (subtype === "map" || subtype === "set") {
      const flat = await this.#properties(await this.#apply(remote, FIRST_ENTRIES, subtype));
      const entries = Array.from({ length: flat.length >> 1 }, (_, index) => {
        const name = subtype === "map" ? describe(flat[2 * index].value) : String(index);
        return this.variable(name, flat[2 * index + 1].value);
      });
      return [...entries, ...rest];
    }
    const listed = LISTS.includes(subtype) ? await this.#apply(remote, FIRST_ITEMS) : remote;
    const properties = (await this.#properties(listed)).filter(
      ({ name }) => subtype !== "error" || name !== "stack",
    );
    if (remote.className !== "Object") {
      properties.sort((one, other) => rank(remote.className, one.name) - rank(remote.className, other.name));
    }
    return [...properties.map(({ name, value }) => this.variable(name, value)), ...rest];
  }
}

module.exports = { Values, describe };
