const test = require('node:test');
const assert = require('node:assert/strict');
const { readEntries } = require('./entries');
const { seed } = require('./heats');
const { hundredths } = require('./times');

test('times convert to hundredths', () => {
  assert.deepEqual(['59.10', '1:02.40'].map(hundredths), [5910, 6240]);
});

test('an entry needs a club', () => {
  assert.equal(readEntries('Ada Moss;;59.10').rejected.length, 1);
});

test('swimmers without a time are seeded last', () => {
  const [heat] = seed(readEntries('Bo Lind;Seals;NT\nAda Moss;Otters;1:02.40\nCy Park;Seals;NT').accepted);
  assert.equal(heat[0].name, 'Ada Moss');
});

test('the fastest swimmer gets lane three', () => {
  const [heat] = seed(readEntries('Ada Moss;Otters;1:02.40\nBo Lind;Seals;58.75\nCy Park;Seals;1:00.10').accepted);
  assert.deepEqual(heat[0], { lane: 3, name: 'Bo Lind' });
});
