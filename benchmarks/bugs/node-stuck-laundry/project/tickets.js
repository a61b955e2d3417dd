const { Readable } = require('node:stream');

const SERVICES = ['wash', 'dry', 'press'];
const tickets = Array.from({ length: 60 }, (_, i) => ({
  id: i + 1,
  service: SERVICES[i % SERVICES.length],
  kilos: 2 + (i % 5),
  cancelled: i % 23 === 22,
}));

function stream() {
  return Readable.from(tickets);
}

module.exports = { stream };
