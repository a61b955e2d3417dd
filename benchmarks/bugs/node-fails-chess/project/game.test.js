const test = require('node:test');
const assert = require('node:assert');
const { importGame, toMove } = require('./game');

test('white starts', () => {
  assert.equal(toMove(importGame('')), 'white');
});

test('reads the result', () => {
  assert.equal(importGame('1. e4 1-0').result, '1-0');
});

test('skips comments', () => {
  assert.deepEqual(importGame('1. c4 {not e4 today}').moves, ['c4']);
});

test('imports a short game', () => {
  const game = importGame('1. f3 e5 2. g4 Qh4# 0-1');
  assert.equal(game.moves.length, 4);
});
