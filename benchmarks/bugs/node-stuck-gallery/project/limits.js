function limiter(slots) {
  const waiting = [];
  let active = 0;
  return async function run(task) {
    if (active < slots) active += 1;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else active -= 1;
    }
  };
}

module.exports = { storage: limiter(4), feed: limiter(1) };
