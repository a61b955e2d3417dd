const DAY = 24 * 60 * 60 * 1000;

function parse(text) {
  const [year, month, day] = text.split('-').map(Number);
  return new Date(year, month - 1, day);
}

function startOfDay(date) {
  return new Date(date.getFullYear(), date.getMonth(), date.getDate());
}

function nextDay(date) {
  return startOfDay(new Date(date.getTime() + DAY));
}

function isWeekend(date) {
  return date.getDay() === 0 || date.getDay() === 6;
}

function sameDay(a, b) {
  return startOfDay(a).getTime() === startOfDay(b).getTime();
}

module.exports = { parse, nextDay, isWeekend, sameDay };
