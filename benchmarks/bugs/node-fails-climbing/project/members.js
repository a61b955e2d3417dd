const MEMBERS = new Map([
  [1, { name: 'Ines', certificates: ['top-rope', 'lead'] }],
  [2, { name: 'Joel', certificates: ['top-rope'] }],
  [3, { name: 'Kaya', certificates: ['top-rope', 'lead'] }],
]);

async function find(id) {
  const member = MEMBERS.get(id);
  if (!member) throw new Error(`unknown member ${id}`);
  return member;
}

async function holds(id, certificate) {
  return (await find(id)).certificates.includes(certificate);
}

async function qualified(ids, certificate) {
  return ids.filter(async (id) => await holds(id, certificate));
}

module.exports = { find, qualified };
