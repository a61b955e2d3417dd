const CODE = /^[A-Z]{3}-\d{4}$/g;

function normalise(text) {
  return text.trim().toUpperCase();
}

function isCode(text) {
  return CODE.test(text);
}

function readCodes(input) {
  return [...new Set(input.split(",").map(normalise))].filter(isCode);
}

module.exports = { readCodes };
