const CANDIDATES = ['Okafor', 'Lindqvist', 'Moreau'];

const voters = Array.from({ length: 5600 }, (_, i) => ({
  number: `V-${10000 + i}`,
  ward: 1 + (i % 8),
  eligible: i % 50 !== 0,
}));

const ballots = voters
  .filter((_, i) => i % 4 !== 1)
  .map((voter, i) => ({
    voter: voter.number,
    choice: CANDIDATES[(i % 7) % CANDIDATES.length],
  }));

module.exports = { voters, ballots, CANDIDATES };
