const { setTimeout: sleep } = require('node:timers/promises');
const { isTransient } = require('./errors');

async function retry(action, attempts = 5) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (attempt === attempts || !isTransient(error)) throw error;
      await sleep(100 * 2 ** attempt);
    }
  }
}

module.exports = { retry };
