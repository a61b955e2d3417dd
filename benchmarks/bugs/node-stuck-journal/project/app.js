const express = require("express");
const { book } = require("./bookings");

const app = express();

app.post("/bookings/:seats", (request, response, next) => {
  book(Number(request.params.seats)).then((booking) => {
    response.status(201).json({ id: booking.id, seats: booking.tickets.length });
  }, next);
});

app.listen(3000, "127.0.0.1");
