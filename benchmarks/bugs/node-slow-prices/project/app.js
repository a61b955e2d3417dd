const express = require("express");
const { priced } = require("./basket");

const app = express();
app.get("/basket", async (request, response) => {
  const items = Array.from({ length: 60 }, (_, id) => ({ id }));
  response.json(await priced(items));
});
app.listen(3000);
