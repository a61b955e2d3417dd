const { find } = require('./client');

const trips = new Map([['madeira', ['LS101', 'LS440', 'LS912']]]);

async function describeTrip(id) {
  if (!trips.has(id)) return null;
  const legs = [];
  for (const number of trips.get(id)) {
    const [flight, disruption] = await Promise.all([find(`/flights/${number}`), find(`/disruptions/${number}`)]);
    legs.push({ number, ...flight, late: disruption?.minutes ?? 0 });
  }
  return { id, legs };
}

module.exports = { describeTrip };
