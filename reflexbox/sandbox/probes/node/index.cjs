// Every Node process of the app preloads this file, whatever its version, so nothing here may fail or print.

if (Number.parseInt(process.versions.node, 10) >= 20) {
  const probes = ["./crashes.cjs"];
  // The parent of `node --test` or `--watch` runs none of the project's code, and has no inspector to connect to.
  const flags = process.execArgv.join(" ");
  const isParent = /(^| )--(test|watch|watch-path)( |=|$)/.test(flags) && !/isolation[= ]none/.test(flags);
  if (process.env.REFLEXBOX_DEBUG_PORT && !isParent) probes.push("./debug.cjs");
  if (process.env.REFLEXBOX_INJECT && require("node:worker_threads").isMainThread && !isParent)
    probes.push("./inject.cjs");
  if (!isParent) probes.push("./diagnosis/index.cjs");
  // Node 22 warns of the sandbox's own proxy variables, in every process.
  for (const warn of process.listeners("warning"))
    process.off("warning", warn).on("warning", (warning) => warning.code === "UNDICI-EHPA" || warn(warning));
  // They only start the app. Their own errors are not its crashes, and nobody wants to stop in them.
  const packageManager = /\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/.test(process.argv[1]);
  for (const probe of packageManager ? [] : probes) {
    try {
      require(probe);
    } catch {
      // Node's permission model forbids it, for example. The app runs all the same.
    }
  }
}
