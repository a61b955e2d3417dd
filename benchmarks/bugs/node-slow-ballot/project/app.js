const http = require('node:http');
const { voters, ballots, CANDIDATES } = require('./data');
const { results } = require('./count');

const routes = {
  '/candidates': () => CANDIDATES,
  '/electorate': () => ({ registered: voters.length }),
  '/results': () => results(voters, ballots),
};

const server = http.createServer((req, res) => {
  const handler = routes[req.url];
  if (!handler) return res.writeHead(404).end();
  res.setHeader('content-type', 'application/json');
  res.end(JSON.stringify(handler()));
});

server.listen(8080, '127.0.0.1');
