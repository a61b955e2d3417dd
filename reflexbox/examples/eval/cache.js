// A price cache that almost never hits. Nothing is exported or logged that says why, but --eval can look.

const cache = new Map();
const settings = { currency: "EUR", everyMs: 500 };
let hits = 0;
let misses = 0;

async function price(item) {
  const key = { item, currency: settings.currency };
  if (cache.has(key)) hits++;
  else {
    misses++;
    cache.set(key, item.length * 100);
  }
  return cache.get(key);
}

async function browse() {
  for (const item of ["mug", "lamp", "mug"]) await price(item);
  if (misses % 30 === 3) console.log(`${hits} hits, ${misses} misses`);
  setTimeout(browse, settings.everyMs);
}

browse();
