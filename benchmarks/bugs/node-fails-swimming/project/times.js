const PATTERNS = {
  time: /^(?:\d{1,2}:)?\d{2}\.\d{2}$/g,
  spaces: /\s+/g,
};

function isTime(text) {
  return PATTERNS.time.test(text);
}

function squeeze(text) {
  return text.replace(PATTERNS.spaces, ' ').trim();
}

function hundredths(text) {
  const [seconds, minutes = 0] = text.split(':').map(Number).reverse();
  return Math.round((minutes * 60 + seconds) * 100);
}

module.exports = { isTime, squeeze, hundredths };
