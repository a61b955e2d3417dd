// Code that is typed as into a REPL, made fit to run. V8 itself tells what is valid, so there is no parser here.

const { Script } = require("node:vm");

const TOKEN = /\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|[\w$#]+|\?\.|\S)/gy;

function compiles(code) {
  try {
    return Boolean(new Script(code));
  } catch {
    return false;
  }
}

/** What `wrap` makes of the code, returning its last expression if it ends in one. Nothing if it does not compile. */
function returningLast(code, wrap) {
  const body = code.replace(/[\s;]+$/, "");
  const breaks = [...body.matchAll(/[;\n}]/g)].map(({ index }) => index + 1).slice(-100);
  const returning = [0, ...breaks].map((at) => `${body.slice(0, at)}\n;return (${body.slice(at)}\n)`);
  return [...returning, code].map(wrap).find(compiles);
}

/** How long the chain of names, calls and items is that the text starts with. */
function operandLength(text) {
  let [depth, length, isDue] = [0, 0, true];
  for (const [spaced] of text.matchAll(TOKEN)) {
    const token = spaced.trim();
    if (!depth && !isDue && !/^(\??\.|[([])$/.test(token)) break;
    depth += /^[([{]$/.test(token) - /^[)\]}]$/.test(token);
    isDue = /^(\??\.|new)$/.test(token);
    length += spaced.length;
  }
  return length;
}

/** The code as a generator that yields what it would have awaited. Its own async functions and strings stay. */
function yielding(code) {
  const isValid = (inner) => compiles(`(async function* () {${inner}\n})`);
  const awaits = [...code.matchAll(/(?<![.\w$])await\b/g)].slice(0, 100).reverse();
  const changed = awaits.reduce((text, { index }) => {
    const [before, after] = [text.slice(0, index), text.slice(index + "await".length)];
    const end = operandLength(after);
    const forms = ["", ";"].map(
      (stop) => `${before}${stop}(yield ${after.slice(0, end)})${after.slice(end)}`,
    );
    // After a line with no semicolon, a bracket would be a call.
    if (/\n\s*$/.test(before)) forms.reverse();
    return isValid(`${before}@${after}`) ? text : (forms.find(isValid) ?? text);
  }, code);
  return returningLast(changed, (inner) => `(function* () {${inner}\n}).call(this)`);
}

module.exports = { compiles, returningLast, yielding };
