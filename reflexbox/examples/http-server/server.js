// A plain HTTP server that knows nothing of Reflexbox. One of its routes holds up all the others.

const http = require("node:http");
const { pbkdf2Sync } = require("node:crypto");

const notes = ["Buy milk", "Water the plants"];

const routes = {
  "/notes": () => notes,
  "/health": () => ({ ok: true }),
  "/login": () => ({ hash: pbkdf2Sync("guest", "salt", 400_000, 8, "sha512").toString("hex") }),
};

const server = http.createServer((request, response) => {
  const route = routes[request.url];
  if (!route) console.warn(`No route for ${request.url}`);
  response.writeHead(route ? 200 : 404, { "content-type": "application/json" });
  response.end(JSON.stringify(route ? route() : { routes: Object.keys(routes) }));
});

server.listen(process.env.PORT ?? 0, "127.0.0.1", () => {
  const { port } = server.address();
  console.log(`Listening on port ${port}`);
  // A few visitors, so that there is something to see.
  const visit = () => {
    for (const path of ["/login", "/notes", "/health", "/favicon.ico"])
      http.get({ host: "127.0.0.1", port, path }, (response) => response.resume());
  };
  visit();
  setInterval(visit, 5000);
});
