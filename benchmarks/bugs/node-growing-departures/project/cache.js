function keyOf(request) {
  return `${request.method} ${request.originalUrl}`;
}

exports.cached = function cached(seconds) {
  const entries = new Map();
  return (request, response, next) => {
    const key = keyOf(request);
    const entry = entries.get(key);
    if (entry && entry.expires > Date.now()) return response.json(entry.body);
    const json = response.json.bind(response);
    response.json = (body) => {
      entries.set(key, { body, expires: Date.now() + seconds * 1000 });
      return json(body);
    };
    next();
  };
};
