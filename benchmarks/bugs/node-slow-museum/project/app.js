const express = require('express');
const { objects, byGallery } = require('./collection');
const { insuranceSchedule } = require('./schedule');

const app = express();

app.get('/galleries', (req, res) => res.json(byGallery()));

app.get('/objects/:id', (req, res) => {
  const found = objects[Number(req.params.id)];
  return found ? res.json(found) : res.sendStatus(404);
});

app.get('/insurance.csv', (req, res) => {
  res.type('csv').send(insuranceSchedule(objects, req.query.locale ?? 'en-GB'));
});

app.listen(19211, '127.0.0.1');
