const members = require('./members');

const SESSIONS = {
  boulder: { places: 12 },
  intro: { places: 2, requires: 'top-rope' },
  lead: { places: 2, requires: 'lead' },
};

async function roster(kind, applicants) {
  const { places, requires } = SESSIONS[kind];
  const unique = [...new Set(applicants)];
  const allowed = requires ? await members.qualified(unique, requires) : unique;
  const climbers = await Promise.all(allowed.slice(0, places).map(members.find));
  return climbers.map((climber) => climber.name);
}

module.exports = { roster };
