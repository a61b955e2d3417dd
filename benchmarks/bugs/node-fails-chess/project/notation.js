const MOVE = /^(?:O-O(?:-O)?|[KQRBN]?[a-h]?[1-8]?x?[a-h][1-8](?:=[QRBN])?)[+#]?$/g;
const RESULTS = new Set(['1-0', '0-1', '1/2-1/2']);

function isMove(token) {
  return MOVE.test(token);
}

function isResult(token) {
  return RESULTS.has(token);
}

function tokenize(text) {
  return text
    .replace(/\{[^}]*\}/g, ' ')
    .split(/\s+/)
    .filter(Boolean);
}

module.exports = { isMove, isResult, tokenize };
