const { createHash } = require('node:crypto');
const { setTimeout: delay } = require('node:timers/promises');
const express = require('express');
const { readBytes } = require('./common');

async function findPartner(id) {
  await delay(5);
  return { trekbeds: { name: 'TrekBeds', commission: 0.12 } }[id];
}

function channelRoutes(beds) {
  const router = express.Router();
  router.post('/:partner/reservations', async (req, res, next) => {
    try {
      const partner = await findPartner(req.params.partner);
      if (!partner) return res.sendStatus(404);
      const bytes = await readBytes(req);
      const receipt = createHash('sha256').update(bytes).digest('hex');
      const { room, guests } = JSON.parse(bytes);
      res.status(201).json({ ...beds.book(room, guests), via: partner.name, receipt });
    } catch (err) {
      next(err);
    }
  });
  return router;
}

module.exports = { channelRoutes };
