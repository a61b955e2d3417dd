const express = require('express');
const { orders } = require('./store');
const webhooks = require('./webhooks');

const app = express();
app.disable('x-powered-by');
app.use(express.json({ limit: '100kb' }));
app.use((req, res, next) => {
  res.set('Cache-Control', 'no-store');
  next();
});

app.post('/orders', (req, res) => {
  const id = orders.size + 1;
  orders.set(id, { id, cents: req.body.cents, state: 'open' });
  res.status(201).json(orders.get(id));
});

app.get('/orders/:id', (req, res) => {
  const order = orders.get(Number(req.params.id));
  if (!order) return res.sendStatus(404);
  res.json(order);
});

app.use('/webhooks', webhooks);
app.listen(19111, '127.0.0.1');
