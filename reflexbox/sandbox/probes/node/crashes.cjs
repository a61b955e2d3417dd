// Reports uncaught exceptions and rejections. A monitor only watches: Node prints and exits as it always does.

const throws = require("./throws.cjs");

process.on("uncaughtExceptionMonitor", (error, origin) => {
  try {
    require("./channel.cjs").send(require("./report.cjs").report(error, origin));
  } catch {
    // Throwing here would change the exit code.
  }
});

// Pausing on exceptions is one setting for all of a thread's debuggers, so a real one has it to itself.
if (!process.env.REFLEXBOX_DEBUG_PORT && !require("node:inspector").url()) throws.start();
