const express = require('express');
const { shifts } = require('./shifts');
const { toCsv } = require('./sheet');

const app = express();

app.get('/staff/:name', (req, res) => {
  res.json(shifts.filter((shift) => shift.person === req.params.name));
});

app.get('/export.csv', (req, res) => {
  const { site } = req.query;
  const rows = site ? shifts.filter((shift) => shift.site === site) : shifts;
  res.type('csv').send(toCsv(rows));
});

app.listen(19113, '127.0.0.1');
