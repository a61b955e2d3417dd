const HOUR = 3600 * 1000;
const START = Date.UTC(2024, 0, 1, 6);
const SITES = ['Leeds', 'York, central', 'Hull'];

const shifts = Array.from({ length: 20000 }, (_, n) => {
  const start = START + Math.floor(n / 220) * 24 * HOUR + (n % 5) * HOUR;
  return {
    person: `staff-${n % 220}`,
    site: SITES[n % SITES.length],
    start,
    end: start + (6 + (n % 3)) * HOUR,
    rate: 1150 + (n % 7) * 40,
  };
});

module.exports = { shifts, HOUR };
