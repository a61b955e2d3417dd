const test = require('node:test');
const assert = require('node:assert');
const { roster } = require('./sessions');

test('bouldering is open to all', async () => {
  assert.deepEqual(await roster('boulder', [2, 3]), ['Joel', 'Kaya']);
});

test('a climber is listed once', async () => {
  assert.deepEqual(await roster('boulder', [1, 1]), ['Ines']);
});

test('places go in order of application', async () => {
  assert.deepEqual(await roster('intro', [3, 2, 1]), ['Kaya', 'Joel']);
});

test('fills the lead session', async () => {
  assert.deepEqual(await roster('lead', [1, 2, 3]), ['Ines', 'Kaya']);
});
