const accounts = require("./accounts");

exports.authenticate = function authenticate(request, response, next) {
  request.account = accounts.byKey(request.get("X-Key"));
  if (!request.account) return response.sendStatus(401);
  next();
};

exports.quota = function quota(used = new Map()) {
  return (request, response, next) => {
    const limit = accounts.limitOf(request.account);
    if (limit === Infinity) {
      response.set("X-Quota-Left", "unlimited");
      return;
    }
    const count = (used.get(request.account.id) ?? 0) + 1;
    if (count > limit) return response.sendStatus(429);
    used.set(request.account.id, count);
    response.set("X-Quota-Left", String(limit - count));
    next();
  };
};
