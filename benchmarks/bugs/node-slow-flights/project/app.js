const express = require('express');
const { startAirport } = require('./airport');
const { describeTrip } = require('./trips');

const app = express();

app.get('/health', (req, res) => res.json({ ok: true }));
app.get('/trips/:id', (req, res, next) => {
  describeTrip(req.params.id).then((trip) => (trip ? res.json(trip) : res.sendStatus(404)), next);
});

startAirport(19213, () => app.listen(19212, '127.0.0.1'));
