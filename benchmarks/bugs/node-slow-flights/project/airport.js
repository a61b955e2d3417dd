const http = require('node:http');

const records = {
  '/flights/LS101': { from: 'EDI', to: 'AMS', departs: '07:10' },
  '/flights/LS440': { from: 'AMS', to: 'LIS', departs: '11:45' },
  '/flights/LS912': { from: 'LIS', to: 'FNC', departs: '16:20' },
  '/disruptions/LS440': { minutes: 25 },
};

function startAirport(port, ready) {
  const server = http.createServer((req, res) => {
    const record = records[req.url];
    res.writeHead(record ? 200 : 404, { 'content-type': 'application/json' });
    res.end(JSON.stringify(record ?? { error: 'none' }));
  });
  server.listen(port, '127.0.0.1', ready);
}

module.exports = { startAirport };
