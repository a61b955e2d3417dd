const PATTERNS = {
  sku: /^[A-Z]{3}-\d{4}$/gi,
  quantity: /^[1-9]\d*$/,
  bin: /^[A-F]\d{1,2}$/i,
};

function clean(text) {
  return text.replace(/\s+/g, '').toUpperCase();
}

function problems(line) {
  return Object.keys(PATTERNS).filter((field) => !PATTERNS[field].test(line[field]));
}

module.exports = { clean, problems };
