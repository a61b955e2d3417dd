class ApiError extends Error {
  constructor(statusCode, message) {
    super(message);
    this.statusCode = statusCode;
  }
}

function isTransient(err) {
  const { status } = err;
  return status === undefined || status === 429 || status >= 500;
}

module.exports = { ApiError, isTransient };
