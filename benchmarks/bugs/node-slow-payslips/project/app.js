const express = require("express");
const { toTable } = require("./table");

const payslips = Array.from({ length: 12000 }, (_, index) => ({
  employee: `E${Math.floor(index / 12)}`,
  month: (index % 12) + 1,
  currency: index % 5 ? "EUR" : "GBP",
  gross: 250000 + (index % 97) * 1000,
}));

const app = express();

app.get("/employees/:id", (request, response) => {
  response.json(payslips.filter((slip) => slip.employee === request.params.id));
});

app.get("/payslips.tsv", (request, response) => {
  response.type("text/tab-separated-values").send(toTable(payslips));
});

app.listen(3000, "127.0.0.1");
