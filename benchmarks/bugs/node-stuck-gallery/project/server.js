const http = require('node:http');
const { ALBUMS, publishAll } = require('./albums');

const server = http.createServer(async (req, res) => {
  const url = new URL(req.url, 'http://127.0.0.1');
  const reply = (status, body) => {
    res.writeHead(status, { 'content-type': 'application/json' });
    res.end(JSON.stringify(body));
  };
  if (url.pathname === '/albums') return reply(200, Object.keys(ALBUMS));
  if (url.pathname !== '/publish' || req.method !== 'POST') return reply(404, { error: 'not found' });
  const wanted = url.searchParams.getAll('album');
  try {
    reply(200, await publishAll(wanted.length ? wanted : Object.keys(ALBUMS)));
  } catch (error) {
    reply(500, { error: error.message });
  }
});

server.listen(19112, '127.0.0.1');
