const { parse, nextDay, isWeekend, sameDay } = require('./dates');

function teachingDays(term) {
  const closed = term.closed.map(parse);
  const last = parse(term.to);
  const days = [];
  for (let day = parse(term.from); day <= last; day = nextDay(day)) {
    if (closed.some((other) => sameDay(day, other))) continue;
    if (!isWeekend(day)) days.push(day);
  }
  return days;
}

function lessonCounts(days, courses) {
  return courses.map((course) => [
    course.name,
    days.filter((day) => course.weekdays.includes(day.getDay())).length,
  ]);
}

module.exports = { teachingDays, lessonCounts };
