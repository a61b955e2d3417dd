const express = require('express');
const { Beds } = require('./beds');
const { requestId, errors } = require('./common');
const { channelRoutes } = require('./channel');

const beds = new Beds({ dorm6: 6, dorm10: 10, twin: 2 });
const app = express();

app.use(requestId);
app.use(express.json());

app.get('/rooms', (req, res) => res.json(beds.availability()));
app.post('/bookings', express.json(), (req, res) => {
  res.status(201).json(beds.book(req.body.room, req.body.guests));
});
app.use('/channel', channelRoutes(beds));
app.use(errors);

app.listen(19210, '127.0.0.1');
