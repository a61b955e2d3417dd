const express = require("express");
const { summary } = require("./stats");

const visits = Array.from({ length: 2500 }, (_, number) => ({ page: `/page/${number}`, ms: number % 90 }));
express()
  .get("/stats", (request, response) => response.json(summary(visits)))
  .listen(3000);
