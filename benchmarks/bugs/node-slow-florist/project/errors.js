class GrowerError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function isTransient(error) {
  return error.status >= 400;
}

module.exports = { GrowerError, isTransient };
