// Source maps, both ways. Node's own class cannot go from a source to the code made of it. Lines count from 0.

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** The file that a script's address names, if it names one. */
function fileOf(url) {
  if (url.startsWith("file:///")) return fileURLToPath(url);
  return path.isAbsolute(url) ? url : undefined;
}

/** The address in the comment that ends generated code. */
function mapAddressIn(code) {
  const start = code.lastIndexOf("//# sourceMappingURL=");
  return start < 0 ? undefined : /=(\S+)/.exec(code.slice(start))?.[1];
}

function numbersIn(segment) {
  const numbers = [];
  let value = 0;
  let shift = 0;
  for (const character of segment) {
    const digit = DIGITS.indexOf(character);
    value |= (digit & 31) << shift;
    shift += 5;
    if (digit < 32) {
      numbers.push(value & 1 ? -(value >>> 1) : value >>> 1);
      value = shift = 0;
    }
  }
  return numbers;
}

/** Bundlers name sources like `webpack://app/./src/a.ts`, from the folder that they ran in. */
function sourceFile(source, base) {
  const bundled = /^webpack:\/\/[^/]*\/(.*)/.exec(source);
  return bundled ? path.resolve(bundled[1]) : fileOf(new URL(source, base).href);
}

class SourceMap {
  #mappings;
  #decoded;

  /** The map of the script in `file`, or nothing if it is missing or broken. */
  static load(file, address) {
    try {
      const url = new URL(address, pathToFileURL(file));
      if (url.protocol !== "data:") return new SourceMap(fs.readFileSync(url), url);
      return new SourceMap(
        Buffer.from(address.slice(address.indexOf(",") + 1), "base64"),
        pathToFileURL(file),
      );
    } catch {
      return undefined;
    }
  }

  constructor(bytes, base) {
    const { sources, sourceRoot, mappings } = JSON.parse(new TextDecoder().decode(bytes));
    const prefix = sourceRoot ? sourceRoot.replace(/\/?$/, "/") : "";
    this.sources = sources.map((source) => sourceFile(prefix + source, base));
    this.#mappings = mappings.split(";");
  }

  /** For each generated line, its `[column, source, source line]`s. */
  get #lines() {
    let source = 0;
    let line = 0;
    this.#decoded ??= this.#mappings.map((text) => {
      let column = 0;
      return text.split(",").flatMap((segment) => {
        const steps = numbersIn(segment);
        column += steps[0] ?? 0;
        if (steps.length < 4) return [];
        source += steps[1];
        line += steps[2];
        return [[column, source, line]];
      });
    });
    return this.#decoded;
  }

  /** The `{ file, line }` that a place was made from. A compiler's own helpers have none. */
  original(line, column) {
    const segments = this.#lines[line] ?? [];
    const found = segments.findLast(([start]) => start <= column) ?? segments[0];
    return found && { file: this.sources[found[1]], line: found[2] };
  }

  /** The columns of a line at which the code of a source's line starts. tsx puts a whole file on one line. */
  starts(line) {
    const isStart = ([, source, from], index, all) =>
      source !== all[index - 1]?.[1] || from !== all[index - 1][2];
    return (this.#lines[line] ?? []).filter(isStart).map(([column]) => column);
  }

  /** Where the code of a source's line starts, or that of the next line which has any. */
  generated(file, line) {
    const wanted = this.sources.indexOf(file);
    let best;
    this.#lines.forEach((segments, lineNumber) => {
      for (const [columnNumber, source, from] of segments) {
        if (source === wanted && from >= line && (!best || from < best.from)) {
          best = { from, place: { lineNumber, columnNumber } };
        }
      }
    });
    return best?.place;
  }
}

module.exports = { SourceMap, fileOf, mapAddressIn };
