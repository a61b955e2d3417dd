/** V8's call sites, from the caller of `above` outwards. */
function callSites(above, most) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  try {
    Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: most });
    Error.captureStackTrace(holder, above);
    return holder.stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** Node calls a promise's hook through a function of its own when there are several. */
const isHook = (site) => site.getFileName() === "node:internal/promise_hooks";

module.exports = { callSites, isHook };
