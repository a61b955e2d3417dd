exports.indexBy = function indexBy(items, keyOf) {
  return items.reduce((index, item) => {
    const key = keyOf(item);
    return { ...index, [key]: item };
  }, {});
};
