// The app's own tools. Zod is the app's dependency and not ours, so its schemas are read from their definitions.

const { textOf } = require("./plain.cjs");

const MAX_RESULT = 100_000;
const SIMPLE = ["string", "number", "boolean", "null"];

const tool = (name, description, inputSchema, handler) => ({ name, description, inputSchema, handler });

const isZod = (schema) => typeof schema?.safeParseAsync === "function";

/** The arguments by name, unless the schema is JSON Schema. */
function shapeOf(schema = {}) {
  if (isZod(schema)) return schema.shape;
  return Object.values(schema).every(isZod) ? schema : undefined;
}

function describeShape(shape) {
  const entries = Object.entries(shape);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, schema]) => [name, describe(schema)])),
    required: entries.filter(([, schema]) => !schema.isOptional()).map(([name]) => name),
  };
}

/** Zod 3 and 4. A kind that is not known here is described as any value, and is still checked by zod. */
function describe(schema) {
  const definition = schema._zod?.def ?? schema._def;
  const kind = definition.typeName?.slice(3).toLowerCase() ?? definition.type;
  const inner = definition.innerType ?? definition.schema ?? definition.in;
  let found = {};
  if (kind === "nullable") found = { anyOf: [describe(inner), { type: "null" }] };
  else if (inner) found = describe(inner);
  else if (SIMPLE.includes(kind)) found = { type: kind === "number" && schema.isInt ? "integer" : kind };
  else if (kind === "enum") found = { enum: schema.options };
  else if (kind === "literal") found = { enum: definition.values ?? [definition.value] };
  else if (kind === "array") found = { type: "array", items: describe(schema.element) };
  else if (kind === "object") found = describeShape(schema.shape);
  else if (kind === "record") found = { type: "object" };
  else if (kind.endsWith("union")) found = { anyOf: schema.options.map(describe) };
  return schema.description ? { ...found, description: schema.description } : found;
}

async function checked(schema, args) {
  const shape = shapeOf(schema);
  if (!shape) {
    const missing = schema.required?.filter((name) => !(name in args));
    if (missing?.length) throw new TypeError(`Missing: ${missing.join(", ")}`);
    return args;
  }
  const parsed = {};
  for (const [name, field] of Object.entries(shape)) {
    const { success, data, error } = await field.safeParseAsync(args[name]);
    if (!success) throw new TypeError(`${name}: ${error.issues.map((issue) => issue.message).join("; ")}`);
    if (data !== undefined) parsed[name] = data;
  }
  return parsed;
}

/** Have the link answer calls of these tools. Returns their descriptions. */
function offer(link, tools) {
  if (!tools.every((each) => typeof each?.name === "string" && typeof each.handler === "function"))
    throw new TypeError("Each of `tools` must come from tool(name, description, schema, handler).");
  link.methods.tool = async ({ name, args }) => {
    const { inputSchema, handler } = tools.find((each) => each.name === name);
    const result = await handler(await checked(inputSchema, args), {});
    const parts = Array.isArray(result?.content) ? result.content : [{ text: textOf(result ?? "") }];
    const text = parts.map((part) => part.text ?? `[${part.type}]`).join("\n");
    return { text: text.slice(0, MAX_RESULT), is_error: Boolean(result?.isError) };
  };
  return tools.map(({ name, description, inputSchema }) => {
    const shape = shapeOf(inputSchema);
    return { name, description, input_schema: shape ? describeShape(shape) : inputSchema };
  });
}

module.exports = { offer, tool };
