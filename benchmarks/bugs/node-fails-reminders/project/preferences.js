const DEFAULTS = { leadMinutes: 15, channel: "mail", dailyLimit: 20 };

function resolve(saved = {}) {
  const result = {};
  for (const [name, fallback] of Object.entries(DEFAULTS)) {
    result[name] = saved[name] || fallback;
  }
  return result;
}

module.exports = { resolve };
