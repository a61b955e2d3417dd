const db = require("./db");

exports.lookUp = async function lookUp(code) {
  const invite = await db.find("invites", code);
  if (!invite) return null;
  const organisation = await db.find("organisations", invite.organisationId);
  if (invite.projectId) {
    const project = db.find("projects", invite.projectId);
    return { role: invite.role, host: organisation.name, target: project };
  }
  return { role: invite.role, host: organisation.name, target: organisation };
};
