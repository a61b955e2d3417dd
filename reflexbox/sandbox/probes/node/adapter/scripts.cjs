// The scripts that a thread has loaded, and the breakpoints in them.

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { askingForThis } = require("../mentions.cjs");
const { SourceMap, fileOf } = require("../sourcemap.cjs");

const { workerData } = require("node:worker_threads");

const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const OURS = [path.dirname(__dirname), workerData.sdk].filter(Boolean);
/** The scripts that steps skip. */
const LIBRARIES = ["^node:", "/node_modules/", ...OURS.map(literally)];
const LIBRARY = new RegExp([...LIBRARIES, "^reflexbox:"].join("|"));

/** Matches the file as a path or a URL, however Node escaped it, and with the query of a repeated import. */
function addressPattern(file) {
  const spellings = [file, pathToFileURL(file).pathname, new URL(`file://${file}`).pathname];
  return `^(file://)?(${spellings.map(literally).join("|")})(\\?.*)?$`;
}

class Scripts {
  #inspector;
  #report;
  #scripts = new Map();
  #sources = new Map();
  /** Generated file to its map. */
  #maps = new Map();
  /** Source file to its breakpoints. */
  #wanted = new Map();
  /** V8's breakpoint id to `{ breakpoint, mapped }`. */
  #placed = new Map();
  #count = 0;
  /** Resolves once each script seen so far has its breakpoints. */
  settled = Promise.resolve();

  constructor(inspector, report) {
    this.#inspector = inspector;
    this.#report = report;
    inspector.on("Debugger.scriptParsed", ({ params }) => this.#loaded(params));
    inspector.on("Debugger.breakpointResolved", ({ params }) => {
      this.#queue(() => this.#bound(params.breakpointId, params.location));
    });
  }

  /** A V8 location as `{ url, file, line, library, generated }`, where `generated` code has no source of its own. */
  locate({ scriptId, lineNumber, columnNumber }) {
    const { url = "", file, map } = this.#scripts.get(scriptId) ?? {};
    const original = map?.original(lineNumber, columnNumber);
    return {
      url,
      file: original?.file ?? file,
      line: (original?.line ?? lineNumber) + 1,
      library: LIBRARY.test(url) || !this.#scripts.has(scriptId), // V8 does not list Node's first scripts
      generated: map && !original,
    };
  }

  async thisOf(frame) {
    const request = askingForThis(await this.lines(frame.location.scriptId), frame);
    const asked = request && this.#inspector.call("Debugger.evaluateOnCallFrame", request);
    return (await asked)?.result ?? frame.this;
  }

  lines(scriptId) {
    const read = () =>
      this.#inspector.call("Debugger.getScriptSource", { scriptId }).then(
        ({ scriptSource }) => scriptSource.split("\n"),
        () => [], // one of Node's own, from before there was an inspector
      );
    if (!this.#sources.has(scriptId)) this.#sources.set(scriptId, read());
    return this.#sources.get(scriptId);
  }

  /** The DAP ids of the breakpoints that V8 names. */
  ids(hit = []) {
    return hit.flatMap((id) => this.#placed.get(id)?.breakpoint.shown.id ?? []);
  }

  setBreakpoints(file, requested) {
    return this.#queue(async () => {
      const breakpoints = requested.map(({ line, condition }) => {
        return { file, line, condition, shown: { id: ++this.#count, verified: false, line } };
      });
      await this.#lift(file);
      this.#wanted.set(file, breakpoints);
      await this.#place(file);
      for (const breakpoint of breakpoints) breakpoint.answered = true;
      return breakpoints.map(({ shown }) => shown);
    });
  }

  #queue(work) {
    const done = this.settled.then(work);
    this.settled = done.catch(() => {});
    return done;
  }

  #loaded({ scriptId, url, sourceMapURL }) {
    const file = fileOf(url);
    const map =
      file && sourceMapURL && !file.includes("/node_modules/") ? this.#mapOf(file, sourceMapURL) : undefined;
    this.#scripts.set(scriptId, { url, file, map });
    if (!map || this.#maps.get(file) === map) return;
    this.#maps.set(file, map);
    this.#queue(async () => {
      for (const source of map.sources.filter((source) => this.#wanted.has(source))) {
        await this.#lift(source);
        await this.#place(source);
      }
    });
  }

  #mapOf(file, address) {
    if (this.#maps.get(file)?.address === address) return this.#maps.get(file);
    const map = SourceMap.load(file, address);
    return map?.sources.some(fs.existsSync) ? Object.assign(map, { address }) : undefined;
  }

  async #lift(file) {
    const old = [...this.#placed].filter(([, { breakpoint }]) => breakpoint.file === file);
    await Promise.all(
      old.map(([breakpointId]) => this.#inspector.call("Debugger.removeBreakpoint", { breakpointId })),
    );
    for (const [id] of old) this.#placed.delete(id);
  }

  async #place(file) {
    const maps = [...this.#maps].filter(([, map]) => map.sources.includes(file));
    const compiledInPlace = maps.some(([script]) => script === file);
    const placing = this.#wanted
      .get(file)
      .flatMap((breakpoint) => [
        ...maps.map(([script, map]) =>
          this.#put(breakpoint, script, map.generated(file, breakpoint.line - 1), true),
        ),
        compiledInPlace || this.#put(breakpoint, file, { lineNumber: breakpoint.line - 1 }, false),
      ]);
    await Promise.all(placing);
  }

  async #put(breakpoint, script, place, mapped) {
    if (!place) return;
    try {
      const { condition } = breakpoint;
      if (condition) new vm.Script(`(class { m() { ${condition.replaceAll(".#", ".")}\n} })`); // V8 would just never stop
      // A name that is misspelt stops the app too, or else it would look like a line that never ran.
      const guarded = condition && `try { ${condition}\n} catch (error) { error?.name === "ReferenceError" }`;
      const request = { urlRegex: addressPattern(script), condition: guarded, ...place };
      // V8 takes one breakpoint for a pattern and a place, and two lines may lead to the same place.
      request.urlRegex += `(?:${breakpoint.shown.id}){0}`;
      const { breakpointId, locations } = await this.#inspector.call("Debugger.setBreakpointByUrl", request);
      this.#placed.set(breakpointId, { breakpoint, mapped });
      for (const location of locations) this.#bound(breakpointId, location);
    } catch (error) {
      Object.assign(breakpoint.shown, { reason: "failed", message: `${error.name}: ${error.message}` });
    }
  }

  #bound(id, location) {
    const { breakpoint, mapped } = this.#placed.get(id) ?? {};
    if (!breakpoint) return;
    const line = mapped ? this.locate(location).line : location.lineNumber + 1;
    const announcement = location.lineNumber >= 2 ** 24; // see announceSourceMaps
    const wrongLines =
      !mapped && this.#scripts.get(location.scriptId)?.map?.sources.includes(breakpoint.file);
    if (announcement || wrongLines) return;
    Object.assign(breakpoint.shown, { verified: true, line });
    if (breakpoint.answered) this.#report(breakpoint.shown);
  }
}

module.exports = { LIBRARIES, OURS, Scripts };
