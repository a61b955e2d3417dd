const { setTimeout } = require("node:timers/promises");

exports.priceOf = async function priceOf(id) {
  await setTimeout(20); // another service
  return 100 + id;
};
