// The fields and outer variables that a frame's line names. Its locals leave those out, or bury them among others.

const { types } = require("node:util");
const { GETTER, isObject, isPlumbing, peek, privateFields, variable } = require("./preview.cjs");

const MOST = 6;
/** Of a line on each side of the place, since a compiler may have put a whole file on one. */
const COLUMNS = 120;
/** A field is left out if it stands within so many characters of its owner's value. */
const IN_SIGHT = 100;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g;
const PATH = /(?<![\w$.#])[A-Za-z_$][\w$]*(?:\.#?[\w$]+)*/g;

const sources = new Map();

/** As V8 has the code, since the file may have changed and a test may have mocked `fs`. */
function linesOf({ scriptId }, inspector) {
  if (!sources.has(scriptId))
    sources.set(scriptId, inspector.call("Debugger.getScriptSource", { scriptId })?.scriptSource.split("\n"));
  return sources.get(scriptId);
}

/** The request for a frame's `this`, if it is an async arrow's. For those, V8 tells what the call was made on. */
function askingForThis(lines, { callFrameId, functionLocation: start, this: self }) {
  const isArrow = self?.objectId && lines?.[start?.lineNumber]?.startsWith("async", start.columnNumber);
  return isArrow && callFrameId && { callFrameId, expression: "this", silent: true };
}

function pathsIn(lines, { lineNumber, columnNumber }) {
  const line = lines?.[lineNumber] ?? "";
  const near = line.slice(Math.max(0, columnNumber - COLUMNS), columnNumber + COLUMNS);
  return near.replace(STRING, "").replaceAll("?.", ".").replaceAll("...", " ").match(PATH) ?? [];
}

function fieldOf(object, name) {
  if (!name.startsWith("#")) return peek(object, name, GETTER);
  const fields = new Map(privateFields(object));
  return fields.has(name) ? fields.get(name) : GETTER;
}

/** As far as the fields are stored, and are no methods or getters. A missing one is often the bug. */
function follow(path, value, [field, ...rest]) {
  const isOpen = field !== undefined && isObject(value) && !types.isModuleNamespaceObject(value); // which can throw
  const next = isOpen ? fieldOf(value, field) : GETTER;
  const isEnd = next === GETTER || typeof next === "function" || field === "length";
  return isEnd ? [path, value] : follow([...path, field], next, rest);
}

/** Of the `paths` that start at a name of the `scope`, those that are not in sight among what is `shown`. */
function mentioned(paths, scope, shown) {
  const found = new Map();
  const textOf = (name) => shown.find((each) => each.name === name)?.value;
  for (const [first, ...fields] of paths.map((path) => path.split("."))) {
    if (found.size === MOST || !scope.has(first)) continue;
    const [path, value] = follow([first], scope.get(first), fields);
    const name = path.join(".");
    if (textOf(name) !== undefined || isPlumbing(name, typeof value)) continue;
    const told = variable(name, value);
    const isModule = path.length === 1 && /^(Module$|\{[^{]*\[function )/.test(told.value);
    const owner = textOf(first) ?? "…";
    const isWhole = value === undefined && !owner.includes("…") && path.length === 2;
    const isInSight = isWhole || owner.slice(0, IN_SIGHT).includes(`${path.at(-1)}: ${told.value}`);
    if (!isModule && (told.children || !isInSight)) found.set(name, told);
  }
  return [...found.values()];
}

module.exports = { askingForThis, linesOf, mentioned, pathsIn };
