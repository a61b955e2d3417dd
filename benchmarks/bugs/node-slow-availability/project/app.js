const express = require("express");
const { cheapest } = require("./search");

const app = express();

app.get("/health", (request, response) => {
  response.sendStatus(204);
});

app.get("/offers", (request, response, next) => {
  const nights = Number(request.query.nights ?? 1);
  cheapest(request.query.town, nights).then((offers) => response.json(offers), next);
});

app.listen(3000, "127.0.0.1");
