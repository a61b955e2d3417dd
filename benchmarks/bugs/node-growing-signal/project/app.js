const { setMaxListeners } = require("node:events");
const express = require("express");
const { thumbnail } = require("./pictures");

const shutdown = new AbortController();
setMaxListeners(0, shutdown.signal);
process.once("SIGTERM", () => {
  shutdown.abort();
  process.exit();
});
express()
  .get("/thumbnail/:id", async (request, response) => {
    response.json(await thumbnail(Number(request.params.id), shutdown.signal));
  })
  .listen(3000);
