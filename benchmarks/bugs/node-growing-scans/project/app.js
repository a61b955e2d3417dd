const express = require("express");
const { scan, tracker } = require("./scanner");

const app = express();

app.post("/scans/:id", (request, response, next) => {
  scan(Number(request.params.id)).then((result) => response.json(result), next);
});

app.get("/scans/:id", (request, response) => {
  response.json({ running: tracker.has(request.params.id) });
});

app.listen(3000, "127.0.0.1");
