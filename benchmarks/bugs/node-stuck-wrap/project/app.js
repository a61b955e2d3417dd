const express = require("express");
const { wrap } = require("./text");

const app = express();
app.get("/label", (request, response) => response.json(wrap(request.query.text, 12)));
app.listen(3000);
