const { setTimeout: delay } = require("node:timers/promises");

const HOTELS = Array.from({ length: 80 }, (_, id) => ({
  id,
  town: id % 2 ? "port" : "lake",
  rate: 6000 + ((id * 731) % 5000),
}));

async function hotelsIn(town) {
  await delay(15);
  return HOTELS.filter((hotel) => hotel.town === town);
}

async function fetchOffer(hotel, nights) {
  await delay(50);
  return { hotel: hotel.id, rooms: hotel.id % 7, cents: hotel.rate * nights };
}

module.exports = { hotelsIn, fetchOffer };
