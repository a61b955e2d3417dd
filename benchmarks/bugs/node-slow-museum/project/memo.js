function memoize(create, limit = 50) {
  const entries = new Map();
  return (options) => {
    const key = options;
    if (!entries.has(key)) {
      if (entries.size >= limit) entries.delete(entries.keys().next().value);
      entries.set(key, create(options));
    }
    return entries.get(key);
  };
}

module.exports = { memoize };
