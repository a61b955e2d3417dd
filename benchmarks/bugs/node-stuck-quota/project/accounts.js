const PLANS = { free: 100, team: 10_000, enterprise: Infinity };
const ACCOUNTS = new Map([
  ["demo-small", { id: 1, plan: "free" }],
  ["demo-medium", { id: 2, plan: "team" }],
  ["demo-large", { id: 3, plan: "enterprise" }],
]);

exports.byKey = (key) => ACCOUNTS.get(key);
exports.limitOf = (account) => PLANS[account.plan];
