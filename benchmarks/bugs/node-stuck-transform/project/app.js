const { Readable } = require("node:stream");
const { pipeline } = require("node:stream/promises");
const express = require("express");
const { toCsv } = require("./csv");

const rows = [{ name: "tea" }, { name: "jam", hidden: true }, { name: "rye" }];
const app = express();
app.get("/export.csv", async (request, response) => {
  response.type("csv");
  await pipeline(Readable.from(rows), toCsv(["name"]), response);
});
app.listen(3000);
