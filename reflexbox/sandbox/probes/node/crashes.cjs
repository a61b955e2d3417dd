// Reports uncaught exceptions and rejections. A monitor only watches: Node prints and exits as it always does.

const throws = require("./throws.cjs");

process.on("uncaughtExceptionMonitor", (error, origin) => {
  try {
    const { printedFrames, report } = require("./report.cjs");
    const crash = report(error, origin);
    require("./channel.cjs").send(crash);
    if (crash.origin === "rejection" && !crash.thread) {
      require("./excerpt.cjs").restoreExcerpt(error, printedFrames(error)[0]);
    }
  } catch {
    // Throwing here would change the exit code.
  }
});

// Pausing on exceptions is one setting for all of a thread's debuggers, so a real one has it to itself.
const debugged = process.env.REFLEXBOX_DEBUG_PORT || require("node:inspector").url();
if (!debugged && process.env.REFLEXBOX_CRASH_LOCALS !== "0") throws.start();
