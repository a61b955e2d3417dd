const { randomUUID } = require('node:crypto');

function requestId(req, res, next) {
  res.set('x-request-id', req.get('x-request-id') ?? randomUUID());
  next();
}

function errors(err, req, res, next) {
  if (res.headersSent) return next(err);
  res.status(err.status ?? 500).json({ error: err.message });
}

function readBytes(req) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    req.on('data', (chunk) => chunks.push(chunk));
    req.on('end', () => resolve(Buffer.concat(chunks)));
    req.on('error', reject);
  });
}

module.exports = { requestId, errors, readBytes };
