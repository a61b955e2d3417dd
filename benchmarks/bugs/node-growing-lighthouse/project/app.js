const http = require('node:http');
const { Beacon } = require('./beacon');
const { Watch } = require('./watch');

const beacon = new Beacon();

const server = http.createServer(async (req, res) => {
  const match = req.url.match(/^\/sectors\/(\d+)$/);
  if (!match) return res.writeHead(404).end();
  const watch = new Watch(beacon, Number(match[1]));
  try {
    res.end(JSON.stringify({ obscured: await watch.obscured() }));
  } finally {
    watch.close();
  }
});

beacon.start();
server.listen(8080, '127.0.0.1');
