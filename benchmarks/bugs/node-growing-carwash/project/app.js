const http = require('node:http');
const metrics = require('./metrics');
const { Router } = require('./router');

const STAGES = ['queued', 'soap', 'rinse', 'wax', 'dry'];
const router = new Router();

router.get('/metrics', metrics.snapshot);
router.get('/washes/:id', ({ id }) => ({
  id,
  stage: STAGES[Number(id) % STAGES.length],
}));

const server = http.createServer((req, res) => {
  const started = performance.now();
  const route = router.resolve(req.url.split('?')[0]);
  if (!route) return res.writeHead(404).end();
  res.end(JSON.stringify(route.run()));
  metrics.observe(route.name, performance.now() - started);
});

server.listen(8080, '127.0.0.1');
