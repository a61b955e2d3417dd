const { setTimeout: delay } = require('node:timers/promises');
const { ApiError, isTransient, isMissing } = require('./errors');

async function withRetries(call, attempts = 5) {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await call();
    } catch (error) {
      if (attempt === attempts || !isTransient(error)) throw error;
      await delay(50 * 2 ** (attempt - 1));
    }
  }
}

function createClient(base) {
  async function get(path) {
    const response = await fetch(base + path);
    const body = await response.json();
    if (!response.ok) throw new ApiError(response.status, body.error);
    return body;
  }
  return {
    async profile(id) {
      try {
        return await withRetries(() => get(`/people/${id}`));
      } catch (error) {
        if (isMissing(error)) return null;
        throw error;
      }
    },
  };
}

module.exports = { createClient };
