const { withRetries } = require('./retry');
const { ApiError, isTransient } = require('./errors');

const BASE = 'http://127.0.0.1:19213';

async function request(path) {
  const response = await fetch(BASE + path);
  const body = await response.json();
  if (!response.ok) throw new ApiError(response.status, body.error);
  return body;
}

async function find(path) {
  try {
    return await withRetries(() => request(path), isTransient);
  } catch (err) {
    if (err.statusCode === 404) return null;
    throw err;
  }
}

module.exports = { find };
