const { HOUR } = require('./shifts');
const { day, clock, money, cell } = require('./format');

const COLUMNS = {
  person: (shift) => shift.person,
  site: (shift) => shift.site,
  day: (shift) => day(shift.start),
  from: (shift) => clock(shift.start),
  to: (shift) => clock(shift.end),
  pay: (shift) => money(((shift.end - shift.start) / HOUR) * shift.rate),
};

function toCsv(shifts) {
  const readers = Object.values(COLUMNS);
  const lines = [...shifts]
    .sort((a, b) => a.start - b.start)
    .map((shift) => readers.map((read) => cell(read(shift))).join(','));
  return [Object.keys(COLUMNS).join(','), ...lines].join('\n');
}

module.exports = { toCsv };
