const http = require('node:http');
const { Register } = require('./register');

const register = new Register();

function route(req) {
  const match = req.url.match(/^\/deeds\/(\d+)\/amend$/);
  if (match && req.method === 'POST') return register.amend(Number(match[1]));
  return req.url === '/deeds' ? register.deeds : null;
}

const server = http.createServer(async (req, res) => {
  const body = await route(req);
  res.writeHead(body ? 200 : 404).end(JSON.stringify(body));
});

register.record('Sale of 4 Mill Lane').then(() => server.listen(8080, '127.0.0.1'));
