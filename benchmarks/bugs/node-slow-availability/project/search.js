const { hotelsIn, fetchOffer } = require("./partners");

async function collectOffers(hotels, nights) {
  const offers = [];
  for (const hotel of hotels) {
    offers.push(await fetchOffer(hotel, nights));
  }
  return offers;
}

async function cheapest(town, nights) {
  const offers = await collectOffers(await hotelsIn(town), nights);
  return offers
    .filter((offer) => offer.rooms > 0)
    .sort((left, right) => left.cents - right.cents)
    .slice(0, 5);
}

module.exports = { cheapest };
