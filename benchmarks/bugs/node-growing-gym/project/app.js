const express = require('express');
const { Schedule } = require('./schedule');
const { Basket } = require('./basket');
const { rateLimit } = require('./limit');

const schedule = new Schedule();
const app = express();

app.use(rateLimit(10000));
app.use((req, res, next) => {
  req.basket = new Basket(schedule);
  res.once('close', () => req.basket.dispose());
  next();
});

app.get('/members/:id/suggestions', (req, res) => res.json(req.basket.suggest(Number(req.params.id))));
app.post('/classes/:id/cancel', (req, res) => {
  schedule.cancel(Number(req.params.id));
  res.sendStatus(204);
});

app.listen(19214, '127.0.0.1');
