const express = require("express");
const { cached } = require("./cache");
const { departures } = require("./timetable");

const app = express();

app.get("/boards/:station", cached(30), (request, response) => {
  const board = departures(request.params.station, Number(request.query.platform));
  if (!board) return response.sendStatus(404);
  response.json(board);
});

app.listen(18115, "127.0.0.1");
