const { loadFlags } = require("./flags");

const known = new Map();

function withTeam(request, response, next) {
  if (!request.query.team) {
    response.status(400).json({ error: "team is required" });
    return;
  }
  request.team = String(request.query.team);
  next();
}

function withFlags(request, response, next) {
  const { team } = request;
  if (known.has(team)) {
    request.flags = known.get(team);
    return;
  }
  loadFlags(team).then((flags) => {
    known.set(team, flags);
    request.flags = flags;
    next();
  }, next);
}

module.exports = { withTeam, withFlags };
