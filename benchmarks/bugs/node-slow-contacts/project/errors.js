class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.name = 'ApiError';
    this.status = status;
  }
}

function isTransient(error) {
  const code = error.statusCode;
  return code === undefined || code === 429 || code >= 500;
}

function isMissing(error) {
  return error instanceof ApiError && error.status === 404;
}

module.exports = { ApiError, isTransient, isMissing };
