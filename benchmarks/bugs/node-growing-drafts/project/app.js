const express = require("express");
const { Sheet } = require("./sheet");

const sheets = new Map([["budget", new Sheet(12000)]]);
const app = express();

app.post("/sheets/:name/cells/:cell", (request, response) => {
  const sheet = sheets.get(request.params.name);
  sheet.set(Number(request.params.cell), Number(request.query.value ?? 1));
  response.json({ total: sheet.total() });
});

app.post("/sheets/:name/undo", (request, response) => {
  sheets.get(request.params.name).undo();
  response.sendStatus(204);
});

app.listen(3000, "127.0.0.1");
