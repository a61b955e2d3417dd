const { indexBy, countBy } = require('./collections');

function results(voters, ballots) {
  const roll = indexBy(voters, 'number');
  const valid = ballots.filter((ballot) => roll[ballot.voter]?.eligible);
  return {
    turnout: ballots.length / voters.length,
    rejected: ballots.length - valid.length,
    votes: countBy(valid, 'choice'),
  };
}

module.exports = { results };
