const http = require("node:http");

// As tracing libraries do. With promise hooks on, Node aborts if a microtask is ended by force.
require("node:async_hooks").createHook({ before() {}, after() {} }).enable();

let visits = 0;
const settings = { name: "shop", apiKey: "sk-abcdef123" };
const double = async (number) => number * 2;

const server = http.createServer((request, response) => {
  visits++;
  response.statusCode = request.url.startsWith("/broken") ? 500 : 200;
  setTimeout(() => response.end(), request.url === "/slow" ? 60 : 0);
});

server.listen(0, "127.0.0.1", async () => {
  const base = `http://127.0.0.1:${server.address().port}`;
  console.info("plain %s", "words");
  console.error("bad news");
  await fetch(`${base}/slow`);
  await new Promise((done) => http.get(`${base}/broken?token=hunter22`, (reply) => reply.resume().on("end", done)));
  await fetch("http://127.0.0.1:2/nobody").catch(() => {});
  for (let n = 0; n < 100; n++) new Array(100_000).fill(n);

  const { setState, getState, log, emit, span } = process.reflexive;
  const loop = { big: 1n };
  loop.self = loop;
  setState("settings", settings);
  setState("loop", loop);
  setState("echo", getState("settings").name);
  log("warn", "careful");
  emit("paid", { cents: 5 });
  await span("work", () => double(1));
  await span("doomed", async () => Promise.reject(new Error("no luck"))).catch(() => {});
  process.on("uncaughtException", () => console.log("ready"));
  setTimeout(() => {
    throw new RangeError("nobody catches this");
  });
});
