const http = require('node:http');
const { pipeline } = require('node:stream/promises');
const tickets = require('./tickets');
const { pricing, tally } = require('./stages');

async function takings() {
  const totals = {};
  await pipeline(tickets.stream(), pricing(), tally(totals));
  return totals;
}

const server = http.createServer(async (req, res) => {
  if (req.url !== '/takings') return res.writeHead(404).end();
  try {
    res.end(JSON.stringify(await takings()));
  } catch (error) {
    console.error(error);
    res.writeHead(500).end();
  }
});

server.listen(8080, '127.0.0.1');
