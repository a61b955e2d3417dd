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

module.exports = { callSites };
