function rateLimit(perMinute) {
  const hits = new Map();
  setInterval(() => hits.clear(), 60000).unref();
  return (req, res, next) => {
    const count = (hits.get(req.ip) ?? 0) + 1;
    hits.set(req.ip, count);
    return count > perMinute ? res.sendStatus(429) : next();
  };
}

module.exports = { rateLimit };
