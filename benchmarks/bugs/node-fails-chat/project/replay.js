const { Journal } = require('./journal');
const { ROOMS } = require('./rooms');

const room = process.argv[2] ?? 'lobby';
const journal = new Journal();
for (const [from, text] of ROOMS[room]) journal.append({ from, text });

const counts = {};
for (const message of journal.messages()) {
  counts[message.from] = (counts[message.from] ?? 0) + 1;
  console.log(`#${message.seq} <${message.from}> ${message.text}`);
}
console.log(counts);
