// Notes the level of each console call. Its text is taken as it is written, so nothing is formatted twice.

const LEVELS = { log: "info", info: "info", debug: "debug", trace: "debug", warn: "warn", error: "error" };

/** With `everything`, all output is sent, since no supervisor is reading this process's pipes. */
function capture(link, everything) {
  let level;
  for (const [method, meant] of Object.entries(LEVELS)) {
    const print = console[method];
    console[method] = function (...values) {
      const outer = level;
      level ??= meant; // console.trace calls console.error
      try {
        return print.apply(this, values);
      } finally {
        level = outer;
      }
    };
  }
  for (const name of ["stdout", "stderr"]) {
    const write = process[name].write;
    const decoder = new TextDecoder();
    process[name].write = function (chunk, ...rest) {
      const result = write.call(this, chunk, ...rest);
      if (level && link.admits("console", level)) link.record("console", level, String(chunk).trimEnd());
      if (everything)
        link.print(name, typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true }));
      return result;
    };
  }
  if (!everything) return;
  process.on("uncaughtExceptionMonitor", (error) => {
    // Node prints a fatal error past process.stderr.
    if (!process.listenerCount("uncaughtException"))
      link.print("stderr", `${require("node:util").inspect(error)}\n`);
  });
}

module.exports = { capture };
