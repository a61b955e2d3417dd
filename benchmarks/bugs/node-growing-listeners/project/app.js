const express = require("express");
const { Page } = require("./page");

const app = express();
app.get("/page/:number", (request, response) => response.send(new Page(request.params.number).html()));
app.listen(3000);
