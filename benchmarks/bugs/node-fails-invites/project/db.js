const { setImmediate: tick } = require("node:timers/promises");

const tables = {
  organisations: { 1: { name: "Example Ltd", members: ["u1", "u2", "u3"] } },
  projects: { 7: { name: "Website", members: ["u2"] } },
  invites: {
    k1: { organisationId: 1, role: "member" },
    k2: { organisationId: 1, projectId: 7, role: "guest" },
  },
};

exports.find = async function find(table, id) {
  await tick();
  return structuredClone(tables[table][id]);
};
