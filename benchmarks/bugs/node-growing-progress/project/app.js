const express = require("express");
const importer = require("./importer");
const leases = require("./leases");

const app = express();

app.get("/imports", (_request, response) => response.json(leases.running()));

app.post("/imports/:feed", (request, response, next) => {
  importer.run(request.params.feed).then((result) => (result ? response.json(result) : response.sendStatus(409)), next);
});

app.listen(18116, "127.0.0.1");
