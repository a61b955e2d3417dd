const { importGame, toMove } = require('./game');

const game = importGame(process.argv[2] ?? '1. d4');
console.log(`${game.moves.length} moves, ${toMove(game)} to play`);
console.log(`result: ${game.result}`);
