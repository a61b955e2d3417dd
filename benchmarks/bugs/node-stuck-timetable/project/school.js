const timeZone = 'Europe/London';

const terms = [
  { name: 'Spring', from: '2025-01-06', to: '2025-03-28', closed: ['2025-02-17', '2025-02-18'] },
  { name: 'Summer', from: '2025-04-22', to: '2025-07-18', closed: ['2025-05-05', '2025-05-26'] },
  { name: 'Autumn', from: '2025-09-03', to: '2025-12-19', closed: ['2025-10-30', '2025-10-31'] },
];

const courses = [
  { name: 'Maths', weekdays: [1, 2, 4, 5] },
  { name: 'History', weekdays: [2, 3] },
  { name: 'Drama', weekdays: [5] },
];

module.exports = { timeZone, terms, courses };
