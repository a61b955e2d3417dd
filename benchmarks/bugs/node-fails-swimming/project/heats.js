const LANES = [3, 4, 2, 5, 1, 6];
const UNSEEDED = Number.MAX_SAFE_INTEGER;

function seed(entries) {
  const ranked = [...entries].sort((a, b) => (a.time ?? UNSEEDED) - (b.time ?? UNSEEDED));
  const heats = [];
  for (let start = 0; start < ranked.length; start += LANES.length) {
    const group = ranked.slice(start, start + LANES.length);
    heats.unshift(group.map((entry, place) => ({ lane: LANES[place], name: entry.name })));
  }
  return heats;
}

module.exports = { seed };
