const { Transform, Writable } = require('node:stream');

const RATES = { wash: 250, dry: 150, press: 400 };

function pricing() {
  return new Transform({
    objectMode: true,
    transform(ticket, _encoding, callback) {
      if (ticket.cancelled) return;
      callback(null, { ...ticket, cents: ticket.kilos * RATES[ticket.service] });
    },
  });
}

function tally(totals) {
  return new Writable({
    objectMode: true,
    write(ticket, _encoding, callback) {
      totals[ticket.service] = (totals[ticket.service] ?? 0) + ticket.cents;
      callback();
    },
  });
}

module.exports = { pricing, tally };
