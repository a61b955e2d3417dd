const { createHash } = require('node:crypto');
const express = require('express');
const { findProvider, applyEvent } = require('./store');

const router = express.Router();

function readBody(req) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    req.on('data', (chunk) => chunks.push(chunk));
    req.on('end', () => resolve(Buffer.concat(chunks)));
    req.on('error', reject);
  });
}

router.post('/:provider', async (req, res, next) => {
  try {
    const provider = await findProvider(req.params.provider);
    if (!provider) return res.sendStatus(404);
    const body = await readBody(req);
    const receipt = createHash('sha256').update(body).digest('hex');
    res.json({ receipt, applied: applyEvent(JSON.parse(body), receipt) });
  } catch (error) {
    next(error);
  }
});

module.exports = router;
