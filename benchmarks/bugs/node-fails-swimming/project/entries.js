const { isTime, squeeze, hundredths } = require('./times');

function readEntries(text) {
  const accepted = [];
  const rejected = [];
  for (const line of text.split('\n').filter(Boolean)) {
    const [name, club, time = ''] = line.split(';').map(squeeze);
    if (!name || !club) rejected.push(line);
    else accepted.push({ name, club, time: isTime(time) ? hundredths(time) : null });
  }
  return { accepted, rejected };
}

module.exports = { readEntries };
