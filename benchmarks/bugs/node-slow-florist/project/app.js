const http = require('node:http');
const { priceOf } = require('./growers');

const BOUQUETS = new Map([
  ['classic', ['rose', 'rose', 'tulip']],
  ['spring', ['tulip', 'freesia', 'rose']],
]);

const server = http.createServer(async (req, res) => {
  const stems = BOUQUETS.get(req.url.replace('/bouquets/', ''));
  if (!stems) return res.writeHead(404).end();
  const prices = await Promise.all(stems.map(priceOf));
  res.end(JSON.stringify({ cents: prices.reduce((a, b) => a + b, 0) }));
});

server.listen(8080, '127.0.0.1');
