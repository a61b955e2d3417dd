function indexBy(items, key) {
  return items.reduce((index, item) => ({ ...index, [item[key]]: item }), {});
}

function countBy(items, key) {
  const counts = {};
  for (const item of items) {
    counts[item[key]] = (counts[item[key]] ?? 0) + 1;
  }
  return counts;
}

module.exports = { indexBy, countBy };
