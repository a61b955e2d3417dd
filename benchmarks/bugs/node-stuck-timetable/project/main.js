const { terms, courses, timeZone } = require('./school');
const { teachingDays, lessonCounts } = require('./planner');

process.env.TZ = timeZone;

for (const term of terms) {
  const days = teachingDays(term);
  console.log(`${term.name}: ${term.from} to ${term.to}`);
  for (const [course, lessons] of lessonCounts(days, courses)) {
    console.log(`  ${course.padEnd(10)} ${lessons} lessons`);
  }
}
