// Preloaded for a TypeScript entry. Node strips the types where that is all a file needs; esbuild compiles the rest,
// one file at a time and in place, so that `__dirname`, `import.meta` and workers mean what they say.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { fileOf } = require("./sourcemap.cjs");

const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
/** Enums, namespaces, parameter properties and decorators. A false alarm only costs a run of esbuild. */
const NOT_ERASABLE =
  /\b(enum|namespace)\s+\w|[(,]\s*(private|public|protected|readonly)\s|^\s*@\w|=\s*require\(/m;
const ONLY_IN_MODULES = /\bimport\.meta\b|^(\S.*[\s(])?await\s/m;

const imports = new Map();

function esbuild(file, ...options) {
  const common = [file, "--platform=node", "--log-level=error", "--color=false"];
  try {
    return execFileSync("esbuild", [...common, ...options], {
      cwd: path.dirname(file),
      stdio: "pipe",
      maxBuffer: 2 ** 30,
    });
  } catch (error) {
    throw error.stderr
      ? new SyntaxError(String(error.stderr).trim())
      : new Error(`Running ${file} takes esbuild, which is not installed.`);
  }
}

function nearest(name, file) {
  const folder = path.dirname(file);
  if (fs.existsSync(path.join(folder, name))) return path.join(folder, name);
  return folder === file ? undefined : nearest(name, folder);
}

function isModule(file, code) {
  if (/\.[cm]ts$/.test(file)) return file.endsWith(".mts");
  const manifest = nearest("package.json", file);
  const type = manifest && require(manifest).type;
  if (type) return type === "module";
  // With no type, tsc makes CommonJS of `import`, and Node alone takes it for a module.
  return ONLY_IN_MODULES.test(code) || (!nearest("tsconfig.json", file) && /^(import|export)\b/m.test(code));
}

/** The file as JavaScript, or nothing if Node can run it as it is. */
function compile(file) {
  if (!TYPESCRIPT.test(file ?? "")) return undefined;
  const code = fs.readFileSync(file, "utf8");
  const strippable = process.features.typescript && !file.endsWith("x") && !NOT_ERASABLE.test(code);
  if (strippable && !nearest("tsconfig.json", file)) return undefined;
  const module = isModule(file, code);
  const target = `--target=node${process.versions.node}`;
  const source = String(esbuild(file, `--format=${module ? "esm" : "cjs"}`, target, "--sourcemap=inline"));
  return { format: module ? "module" : "commonjs", source, shortCircuit: true };
}

/** What an import means to TypeScript: no extension, `.js` for `.ts`, or one of tsconfig's paths. */
function locate(specifier, importer) {
  if (!TYPESCRIPT.test(importer ?? "")) return undefined;
  if (!imports.has(importer)) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "reflexbox-"));
    const graph = path.join(folder, "graph.json");
    imports.set(importer, []);
    try {
      esbuild(
        importer,
        "--bundle",
        "--packages=external",
        "--format=esm",
        `--outdir=${folder}`,
        `--metafile=${graph}`,
      );
      const absolute = (name) => path.resolve(path.dirname(importer), name);
      for (const [name, input] of Object.entries(JSON.parse(fs.readFileSync(graph)).inputs)) {
        const own = input.imports.filter(({ external }) => !external);
        imports.set(
          absolute(name),
          own.map((found) => [found.original, absolute(found.path)]),
        );
      }
    } catch {
      // Node's own error names the import.
    } finally {
      fs.rmSync(folder, { recursive: true });
    }
  }
  return imports.get(importer).find(([original]) => original === specifier)?.[1];
}

function rescue(error, specifier, importer) {
  const file = locate(specifier, importer);
  if (!file) throw error;
  return file;
}

function resolve(specifier, context, next) {
  const otherwise = (error) => {
    return {
      url: pathToFileURL(rescue(error, specifier, fileOf(context.parentURL ?? ""))).href,
      shortCircuit: true,
    };
  };
  try {
    const found = next(specifier, context);
    return found.catch?.(otherwise) ?? found;
  } catch (error) {
    return otherwise(error);
  }
}

function load(url, context, next) {
  const compiled = compile(fileOf(url));
  // Without a source, the older hooks hand a CommonJS file to `require`.
  if (compiled?.format === "commonjs" && !Module.registerHooks) return { ...compiled, source: undefined };
  return compiled ?? next(url, context);
}

/** Before Node 22.15, hooks run on a thread of their own and do not see `require`. */
function registerOlderHooks() {
  Module.register(pathToFileURL(__filename));
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = function (specifier, parent, ...rest) {
    try {
      return resolveFilename.call(this, specifier, parent, ...rest);
    } catch (error) {
      return rescue(error, specifier, parent?.filename);
    }
  };
  for (const extension of [".ts", ".cts", ".tsx"]) {
    require.extensions[extension] = (module, file) => module._compile(compile(file).source, file);
  }
}

module.exports = { resolve, load };

if (Module.registerHooks) Module.registerHooks({ resolve, load });
else registerOlderHooks();
