const { indexBy } = require("./collections");

exports.summary = function summary(visits) {
  const byPage = indexBy(visits, ({ page }) => page);
  return { pages: Object.keys(byPage).length, slowest: Math.max(...visits.map(({ ms }) => ms)) };
};
