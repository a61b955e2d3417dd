// Reports uncaught exceptions and rejections. A monitor only watches: Node prints and exits as it always does.

const { executionAsyncResource } = require("node:async_hooks");
const { subscribe } = require("node:diagnostics_channel");
// Not when they are first needed: by then a test may have stubbed the `fs` that `require` reads with.
const { send } = require("./channel.cjs");
const { caughtReport, printedFrames, report } = require("./report.cjs");
const throws = require("./throws.cjs");

const ANSWER_SECONDS = 1;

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

function sendCaught(error, frames) {
  try {
    send(caughtReport(error, frames));
  } catch {
    // The app must go on as it would have.
  }
}

// A framework catches what a handler throws and answers with a 5xx. That is the error's only trace, whichever it is.
let last;
/** A heap's snapshot knows it by this name, and passes over it. */
class ReflexboxThrow {}
const thrownBefore = new WeakMap();
throws.hear((error) => {
  last = Object.assign(new ReflexboxThrow(), {
    error,
    at: process.uptime(),
    within: executionAsyncResource(),
  });
});
subscribe("http.server.request.start", ({ request, response }) => {
  if (last && process.uptime() - last.at < ANSWER_SECONDS) thrownBefore.set(response, last);
  if (request.headers["user-agent"] === "reflexbox") throws.refill();
});
subscribe("http.server.response.finish", ({ response }) => {
  if (response.statusCode < 500 || !last || last === thrownBefore.get(response)) return;
  const isOfRunningInterval = last.within?._repeat && !last.within._destroyed;
  if (process.uptime() - last.at < ANSWER_SECONDS && !isOfRunningInterval) sendCaught(last.error);
  last = undefined;
});

// A test runner catches too. The supervisor keeps those that a failed command goes on to print.
if (process.env.REFLEXBOX_COMMAND) throws.hear(sendCaught);

// Pausing on exceptions is one setting for all of a thread's debuggers, so a real one has it to itself.
if (process.env.REFLEXBOX_DEBUG_PORT) throws.hearFromAdapter();
else if (!require("node:inspector").url() && process.env.REFLEXBOX_CRASH_LOCALS !== "0") throws.start();
