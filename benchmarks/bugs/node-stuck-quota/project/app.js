const express = require("express");
const { authenticate, quota } = require("./middleware");

const FORECASTS = { north: { celsius: 4, rain: 0.7 }, south: { celsius: 15, rain: 0.1 } };

const app = express();
app.get("/health", (_request, response) => response.send("ok"));
app.use(express.json(), authenticate, quota());

app.get("/forecast/:region", (request, response) => {
  const forecast = FORECASTS[request.params.region];
  if (!forecast) return response.sendStatus(404);
  response.json(forecast);
});

app.listen(18113, "127.0.0.1");
