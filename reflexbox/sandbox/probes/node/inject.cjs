// Loaded under --inject: HTTP in and out, the collector's pauses and the event loop's delay. It only subscribes to
// what Node publishes. The link, the console's levels and `process.reflexive` are those of library mode.

const { subscribe } = require("node:diagnostics_channel");
const { PerformanceObserver, constants, monitorEventLoopDelay } = require("node:perf_hooks");
const { setInterval } = require("node:timers");

const SAMPLE_MS = 20;
const WINDOW_MS = 2_000;
const SLOW_MS = 100;
const BEGAN = Symbol("began");
const COLLECTIONS = {
  [constants.NODE_PERFORMANCE_GC_MINOR]: "minor",
  [constants.NODE_PERFORMANCE_GC_MAJOR]: "major",
};

const sdk = `${process.env.REFLEXBOX_SDK}/node`;
const { link, now } = require(`${sdk}/link.cjs`);
process.reflexive = require(`${sdk}/index.cjs`).makeReflexive();

/** A subscriber's error would be thrown into the app. */
function listen(channel, subscriber) {
  subscribe(channel, (message) => {
    try {
      subscriber(message);
    } catch {
      // One record is lost.
    }
  });
}

function begin({ request }) {
  request[BEGAN] = now();
}

function end(direction, request, url, status, error) {
  if (!request[BEGAN]) return;
  const ms = now() - request[BEGAN];
  const level = error || status >= 500 ? "error" : status >= 400 ? "warn" : "info";
  request[BEGAN] = 0;
  link.tally(direction === "in" ? "http_in" : "http_out", ms, level === "error");
  if (!link.admits("http", level)) return;
  const data = { direction, method: request.method, url: url.slice(0, 2000), status, ms, error };
  link.record("http", level, `${data.method} ${data.url}`, data);
}

const reason = (error) => error.message || error.code || "failed";
const target = (request) =>
  `${request.protocol}//${request.getHeader("host") ?? request.host}${request.path}`;

listen("http.server.request.start", begin);
listen("http.server.response.finish", ({ request, response }) =>
  end("in", request, request.originalUrl ?? request.url, response.statusCode),
);

listen("http.client.request.start", begin);
listen("http.client.response.finish", ({ request, response }) =>
  end("out", request, target(request), response.statusCode),
);
listen("http.client.request.error", ({ request, error }) =>
  end("out", request, target(request), undefined, reason(error)),
);

listen("undici:request:create", begin);
listen("undici:request:headers", ({ request, response }) =>
  end("out", request, `${request.origin}${request.path}`, response.statusCode),
);
listen("undici:request:error", ({ request, error }) =>
  end("out", request, `${request.origin}${request.path}`, undefined, reason(error)),
);

new PerformanceObserver((list) => {
  for (const { duration: ms, detail } of list.getEntries()) {
    const level = ms < SLOW_MS ? "debug" : "warn";
    link.tally("gc", ms, false);
    if (link.admits("gc", level)) link.record("gc", level, COLLECTIONS[detail.kind] ?? "incremental", { ms });
  }
}).observe({ entryTypes: ["gc"] });

const delays = monitorEventLoopDelay({ resolution: SAMPLE_MS });
delays.enable();
setInterval(() => {
  if (!delays.count) return;
  const late = (nanoseconds) => Math.max(0, nanoseconds / 1e6 - SAMPLE_MS);
  const [p50, p99, max] = [delays.percentile(50), delays.percentile(99), delays.max].map(late);
  const level = max < SLOW_MS ? "debug" : "warn";
  if (link.admits("eventLoop", level))
    link.record("eventLoop", level, "delay", { p50_ms: p50, p99_ms: p99, max_ms: max });
  delays.reset();
}, WINDOW_MS).unref();

if (process.env.REFLEXBOX_INJECT === "eval") require("./evaluate.cjs").offer(link);
