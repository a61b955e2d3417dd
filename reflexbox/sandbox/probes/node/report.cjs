// An error as the crash report that `sandbox/crashes` describes.

const { existsSync, readFileSync } = require("node:fs");
const { types } = require("node:util");
const { isMainThread, threadId } = require("node:worker_threads");
const { GETTER, className, isObject, peek, preview, textAt } = require("./preview.cjs");
const { awaitersOf } = require("./rejections.cjs");
const { SourceMap, fileOf, mapAddressIn } = require("./sourcemap.cjs");
const { framesAtThrow, isOwn, lastUnparsed } = require("./throws.cjs");

const KIND = process.env.REFLEXBOX_COMMAND ? "failure" : "crash";
const CAUSES = 5;
const MEMBERS = 5;
const FRAMES = 60;
const CHARACTERS = 2_000;
const STACK_LINE = /^\s+at (async )?(?:(.*?) \()?(.+?):(\d+):(\d+)\)?$/;
const SYNTAX_PLACE = /^((?:file:\/\/)?\/.+):(\d+)\n/;

const maps = new Map();

/** A frame of a printed stack comes without its script's map, so the file is asked. Node may have mapped it already. */
function mapOf(file, address) {
  if (address === "") return undefined; // it has none, or the debugger has applied it
  if (address === undefined && (process.sourceMapsEnabled || !existsSync(file))) return undefined;
  if (!maps.has(file) || (address && maps.get(file).address !== address)) {
    const found = address ?? mapAddressIn(readFileSync(file, "utf8"));
    maps.set(file, { address, map: found && SourceMap.load(file, found) });
  }
  return maps.get(file).map || undefined;
}

function frame({ url, sourceMapURL, lineNumber, columnNumber, name, locals }) {
  const file = fileOf(url);
  const original = file && mapOf(file, sourceMapURL)?.original(lineNumber, columnNumber);
  const place = original && existsSync(original.file) ? original : { file: file ?? url, line: lineNumber };
  return { file: place.file, line: place.line + 1, function: name || "(anonymous)", locals };
}

function printedFrames(error) {
  // Node reads the stack of an error too, to print it.
  const stack = String((types.isNativeError(error) ? error.stack : textAt(error, "stack")) ?? "");
  return stack.split("\n").flatMap((text) => {
    const [found, async, name, url, line, column] = STACK_LINE.exec(text) ?? [];
    return found ? [{ async, name, url, lineNumber: line - 1, columnNumber: column - 1 }] : [];
  });
}

/** The stack of a syntax error shows who loaded the file. Node writes the place above it, but for a module only on stderr. */
function syntaxPlace(error) {
  const { spawnSync } = require("node:child_process"); // which would slow every start
  const check = (file) =>
    String(spawnSync(process.execPath, ["--check", file], { env: {}, timeout: 5_000 }).stderr);
  const module = fileOf(lastUnparsed() ?? "");
  const [, url, line] = SYNTAX_PLACE.exec(error.stack) ?? (module && SYNTAX_PLACE.exec(check(module))) ?? [];
  return url && { file: fileOf(url), line: Number(line), function: "(does not compile)" };
}

/** From each function as it `ended`, to its frame. A printed stack also names the class of a method's object. */
function addLocals(frames, ended) {
  const nameOf = (each) => each.function.replace(/.*\.| \[as .*/g, "").replace("<anonymous>", "(anonymous)");
  for (const end of ended) {
    const fits = (each) => each.file === end.file && each.line <= end.line && nameOf(each) === nameOf(end);
    const found = frames.find((each) => !each.locals && fits(each));
    if (found) found.locals = end.locals;
  }
}

/** An error of `fetch`'s or of a database's has no stack that tells which. So of several, it is the function's start. */
function atItsAwait(ended) {
  const [first, last] = [frame({ ...ended, ...ended.start }), frame(ended)];
  const lines = existsSync(last.file) ? readFileSync(last.file, "utf8").split("\n") : [];
  const awaits = lines.flatMap((text, index) => (/\bawait\b/.test(text) ? [index + 1] : []));
  const [only, other] = awaits.filter((line) => first.line <= line && line <= last.line);
  return only && !other ? { ...last, line: only } : { ...first, function: `${first.function}, at an await` };
}

function framesOf(error) {
  const printed = printedFrames(error);
  const unparsed =
    className(error) === "SyntaxError" && printed[0]?.url.startsWith("node:") && syntaxPlace(error);
  if (unparsed) return [unparsed];
  const seen = framesAtThrow(error, peek(error, "code") === "ERR_UNHANDLED_REJECTION");
  const all = seen ? [...seen, ...printed.filter(({ async }) => async)] : printed;
  const frames = all.filter(({ url }) => url && !url.includes(__dirname));
  const shown = frames.slice(0, FRAMES).map(frame);
  if (!frames.some(({ url }) => isOwn(url))) shown.push(...awaitersOf(error).slice(0, 1).map(atItsAwait));
  else if (!seen) addLocals(shown, awaitersOf(error).map(frame));
  if (frames.length > FRAMES) shown.at(-1).skipped = frames.length - FRAMES;
  return shown;
}

function describe(error, outer = []) {
  const frames = framesOf(error);
  if (!types.isNativeError(error) && !textAt(error, "stack")) {
    return { type: isObject(error) ? className(error) : typeof error, message: preview(error), frames };
  }
  const name = textAt(error, "name");
  const type = name && name !== "Error" ? name : className(error);
  // A DOMException, such as an aborted fetch, keeps its message behind a getter.
  const message = peek(error, "message") === GETTER ? String(error.message) : textAt(error, "message");
  const chain = [...outer, error];
  const follows = (inner) =>
    inner !== undefined && inner !== GETTER && !chain.includes(inner) && chain.length <= CAUSES;
  const [cause, errors] = [peek(error, "cause"), peek(error, "errors")];
  const members =
    !outer.length && Array.isArray(errors) ? errors.slice(0, MEMBERS).filter(follows) : undefined;
  return {
    type,
    message: message.slice(0, CHARACTERS),
    frames,
    cause: follows(cause) ? describe(cause, chain) : undefined,
    members: members?.map((member) => describe(member, chain)),
  };
}

function report(error, origin) {
  const survives = process.listenerCount("uncaughtException") > 0;
  return {
    kind: KIND,
    language: "node",
    origin: survives ? "logged" : origin === "unhandledRejection" ? "rejection" : "uncaught",
    half: Boolean(process.env.REFLEXBOX_DEBUG_PORT) && !survives, // the debugger has the locals
    thread: isMainThread ? undefined : `worker ${threadId}`,
    error: describe(error),
  };
}

/** An error at the moment of its throw. Its `stack` is left alone, since V8 words that when it is first read. */
function thrownError(error, frames) {
  const message = textAt(error, "message") || preview(error);
  const shown = frames.filter(({ url }) => url && !url.includes(__dirname)).slice(0, FRAMES);
  return {
    type: isObject(error) ? className(error) : typeof error,
    message: message.slice(0, CHARACTERS),
    frames: shown.map(frame),
  };
}

/** Of an error that the app caught. With `frames`, it has only just been thrown. */
function caughtReport(error, origin, frames) {
  return {
    kind: KIND,
    language: "node",
    origin,
    error: frames ? thrownError(error, frames) : describe(error),
  };
}

module.exports = { caughtReport, frame, mapOf, printedFrames, report, thrownError };
