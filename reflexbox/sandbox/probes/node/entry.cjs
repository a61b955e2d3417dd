// Gives --eval a way into the entry module's scope. V8 keeps a top-level variable only if some function may use it,
// so one with a direct `eval` is added after the module's last line, where no position moves.

const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const SLOT = 'process[Symbol.for("reflexbox.entry")]';
const DOOR = "function __reflexbox() { return eval(arguments[0]); }";

let entry;

function resolve(specifier, context, next) {
  const note = (found) => {
    if (!context.parentURL) entry ??= found.url;
    return found;
  };
  const found = next(specifier, context);
  return found.then?.(note) ?? note(found);
}

/** A declaration is hoisted, so an import can hand it over even if a top-level await never ends. */
function load(url, context, next) {
  const open = (loaded) => {
    if (url !== entry || !loaded.format?.startsWith("module")) return loaded;
    const handOver = `import { __reflexbox } from ${JSON.stringify(url)}; ${SLOT} = __reflexbox;`;
    const added = `export ${DOOR} import "data:text/javascript,${encodeURIComponent(handOver)}";`;
    return { ...loaded, source: `${Buffer.from(loaded.source)}\n;${added}` };
  };
  const loaded = next(url, context);
  return loaded.then?.(open) ?? open(loaded);
}

function install() {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (code, filename, format, ...rest) {
    const main = this.id === "." && !format?.startsWith("module");
    return compile.call(this, main ? `${code}\n;${SLOT} = ${DOOR}` : code, filename, format, ...rest);
  };
  // Hooks that were registered later run earlier, and TypeScript's do not pass on. So ours wait for the entry.
  const runMain = Module.runMain;
  Module.runMain = (...args) => {
    if (Module.registerHooks) Module.registerHooks({ resolve, load });
    else Module.register?.(pathToFileURL(__filename));
    return runMain(...args);
  };
}

module.exports = { resolve, load };

if (isMainThread) install();
