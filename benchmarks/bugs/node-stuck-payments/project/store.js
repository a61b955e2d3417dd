const { setTimeout: delay } = require('node:timers/promises');

const orders = new Map([[1, { id: 1, cents: 2500, state: 'open' }]]);
const providers = new Map([['acme', { name: 'Acme Pay' }]]);

async function findProvider(slug) {
  await delay(5);
  return providers.get(slug);
}

function applyEvent(event, receipt) {
  const order = orders.get(event.order);
  if (!order || order.receipt === receipt) return false;
  Object.assign(order, { state: event.type, receipt });
  return true;
}

module.exports = { orders, findProvider, applyEvent };
