// Node prints a line of source above a fatal error. For a rejection it finds that line in the error's stack, but only
// if nobody has read the stack yet, and we have. So we print the excerpt that Node would have.

const fs = require("node:fs");
const vm = require("node:vm");
const { fileOf } = require("./sourcemap.cjs");

function restoreExcerpt(error, { url, lineNumber, columnNumber }) {
  const { stack } = error;
  const line = fs.readFileSync(fileOf(url), "utf8").split(/\r?\n/)[lineNumber];
  const indent = line.slice(0, columnNumber).replace(/[^\t]/g, " ");
  try {
    // Node marks an error that comes out of a script as having its excerpt, and then prints no other.
    const script = new vm.Script("throw this[Symbol.for('reflexbox.lent')]", {
      filename: "reflexbox:excerpt",
    });
    globalThis[Symbol.for("reflexbox.lent")] = error;
    script.runInThisContext();
  } catch {
    error.stack = stack;
  }
  process.on("exit", () => fs.writeSync(2, `${url}:${lineNumber + 1}\n${line}\n${indent}^\n\n`));
}

module.exports = { restoreExcerpt };
