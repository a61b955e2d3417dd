const test = require('node:test');
const assert = require('node:assert/strict');
const { Stock } = require('./stock');

test('books a single line', () => {
  const stock = new Stock();
  stock.receive('blt-0010; 40; a1');
  assert.equal(stock.level('BLT-0010'), 40);
});

test('skips a malformed line', () => {
  assert.deepEqual(new Stock().receive('bolts;4;A1'), { booked: 0, skipped: 1 });
});

test('adds up a mixed pallet', () => {
  const stock = new Stock();
  stock.receive('NUT-0200;10;B2\nNUT-0200;15;B3\nWSH-0031;5;C1\n');
  assert.equal(stock.level('NUT-0200'), 25);
});

test('unknown articles have no stock', () => {
  assert.equal(new Stock().level('ZZZ-0000'), 0);
});
