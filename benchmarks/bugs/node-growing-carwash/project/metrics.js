const BOUNDS = Array.from({ length: 100 }, (_, i) => 0.05 * 1.12 ** i);
const series = new Map();

function observe(label, millis) {
  if (!series.has(label)) {
    series.set(label, BOUNDS.map((limit) => ({ limit, count: 0 })));
  }
  for (const bucket of series.get(label)) {
    if (millis <= bucket.limit) bucket.count++;
  }
}

function snapshot() {
  return Object.fromEntries(series);
}

module.exports = { observe, snapshot };
