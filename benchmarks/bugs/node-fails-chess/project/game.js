const { isMove, isResult, tokenize } = require('./notation');

function importGame(text) {
  const game = { moves: [], result: '*' };
  for (const token of tokenize(text)) {
    if (isResult(token)) game.result = token;
    else if (isMove(token)) game.moves.push(token);
  }
  return game;
}

function toMove(game) {
  return game.moves.length % 2 === 0 ? 'white' : 'black';
}

module.exports = { importGame, toMove };
