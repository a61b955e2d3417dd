const { setTimeout: delay } = require('node:timers/promises');

async function withRetries(action, shouldRetry, attempts = 5) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (err) {
      if (attempt === attempts || !shouldRetry(err)) throw err;
      await delay(60 * 2 ** attempt);
    }
  }
}

module.exports = { withRetries };
