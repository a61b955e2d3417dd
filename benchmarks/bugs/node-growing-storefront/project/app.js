const express = require('express');
const { catalogue } = require('./catalogue');
const { localise } = require('./translator');

const app = express();
const views = new Map();

app.use(localise);

app.get('/products/:id', (req, res) => {
  const category = Number(req.params.id) % 12;
  views.set(category, (views.get(category) ?? 0) + 1);
  res.json({
    id: req.params.id,
    category: req.translator.text(`label.${category}`),
    action: req.translator.text('label.40'),
  });
});

app.put('/phrases/:lang/:key', express.text(), (req, res) => {
  res.sendStatus(catalogue.update(req.params.lang, req.params.key, req.body) ? 204 : 404);
});

app.get('/views', (req, res) => res.json(Object.fromEntries(views)));
app.listen(19115, '127.0.0.1');
