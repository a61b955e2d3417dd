const { money, percent, cell } = require('./format');

function insuranceSchedule(objects, locale) {
  const total = objects.reduce((sum, item) => sum + item.value, 0);
  const rows = [...objects]
    .sort((a, b) => b.value - a.value)
    .map((item) => [item.title, item.gallery, money(item.value, locale), percent(item.value / total, locale)]);
  return [['title', 'gallery', 'value', 'share'], ...rows].map((row) => row.map(cell).join(',')).join('\n');
}

module.exports = { insuranceSchedule };
