// Reports uncaught exceptions and rejections. A monitor only watches: Node prints and exits as it always does.

const { executionAsyncResource } = require("node:async_hooks");
const { subscribe } = require("node:diagnostics_channel");
// Not when they are first needed: by then a test may have stubbed the `fs` that `require` reads with.
const { send } = require("./channel.cjs");
const { follow, passedOn, wasJustHandled } = require("./rejections.cjs");
const { caughtReport, printedFrames, report } = require("./report.cjs");
const throws = require("./throws.cjs");

const ANSWER_SECONDS = 1;
const MOST_REJECTIONS = 5;
const IS_COMMAND = Boolean(process.env.REFLEXBOX_COMMAND);

process.on("uncaughtExceptionMonitor", (error, origin) => {
  try {
    const crash = report(error, origin);
    send(crash);
    if (crash.origin === "rejection" && !crash.thread) {
      require("./excerpt.cjs").restoreExcerpt(error, printedFrames(error)[0]);
    }
  } catch {
    // Throwing here would change the exit code.
  }
});

function sendCaught(error, origin, { frames, ...more } = {}) {
  try {
    send({ ...caughtReport(error, origin, frames), ...more });
  } catch {
    // The app must go on as it would have.
  }
}

// A framework catches what a handler throws and answers with a 5xx. That is the error's only trace, whichever it is.
/** The last throw of the project's, and then what libraries have rejected with since. */
let latest = [];
/** A heap's snapshot knows it by this name, and passes over it. */
class ReflexboxThrow {}
const thrownBefore = new WeakMap();
const isAsked = (request) => request.headers["user-agent"] === "reflexbox";
const isRecent = ({ at }) => process.uptime() - at < ANSWER_SECONDS;

/** A library's error counts only if one of the project's functions ended with it, or just after it. */
function causeAmong(noted) {
  const errors = noted.map(({ error }) => error);
  for (const { error, isOwn } of noted.toReversed()) {
    const cause = isOwn ? error : (passedOn(error, errors) ?? (wasJustHandled(error) ? error : undefined));
    if (isOwn || cause) return noted[errors.indexOf(cause)];
  }
}

function note(error, isOwn) {
  const facts = { error, isOwn, at: process.uptime(), within: executionAsyncResource() };
  return Object.assign(new ReflexboxThrow(), facts);
}

throws.hear((error) => {
  latest = [note(error, true)];
});
throws.hearRejections((error) => {
  const isKept = (each, index) => each.isOwn || index >= latest.length - MOST_REJECTIONS;
  latest = [...latest.filter(isKept), note(error, false)];
  follow(error, IS_COMMAND ? () => sendCaught(error, "thrown") : undefined);
});
subscribe("http.server.request.start", ({ request, response }) => {
  if (latest.some(isRecent)) thrownBefore.set(response, latest);
  if (isAsked(request)) throws.refill();
});
subscribe("http.server.response.finish", ({ request, response }) => {
  if (response.statusCode < 500) return;
  const during = latest.filter((each) => isRecent(each) && !thrownBefore.get(response)?.includes(each));
  const cause = causeAmong(during);
  if (!cause) return;
  const isOfRunningInterval = cause.within?._repeat && !cause.within._destroyed;
  if (!isOfRunningInterval)
    sendCaught(cause.error, "logged", { request: request.url, renews: isAsked(request) });
  latest = [];
});

// A test runner catches too. The supervisor keeps those that a failed command goes on to print.
if (IS_COMMAND) throws.hear((error, frames) => sendCaught(error, "thrown", { frames }));

// Pausing on exceptions is one setting for all of a thread's debuggers, so a real one has it to itself.
if (process.env.REFLEXBOX_DEBUG_PORT) throws.hearFromAdapter();
else if (!require("node:inspector").url() && process.env.REFLEXBOX_CRASH_LOCALS !== "0") throws.start();
