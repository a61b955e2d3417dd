const http = require('node:http');

function startDirectory() {
  const server = http.createServer((req, res) => {
    const id = Number(req.url.split('/').pop());
    const known = id % 4 !== 0;
    res.writeHead(known ? 200 : 404, { 'content-type': 'application/json' });
    res.end(JSON.stringify(known ? { id, company: `Company ${id % 5}` } : { error: 'no such person' }));
  });
  const port = process.argv[2] ? Number(process.argv[2]) : 19114;
  return new Promise((resolve) => server.listen(port, '127.0.0.1', () => resolve(server)));
}

module.exports = { startDirectory };
