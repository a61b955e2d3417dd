const { setTimeout: delay } = require('node:timers/promises');
const limits = require('./limits');

function upload(path) {
  return limits.storage(async () => {
    await delay(10);
    return `/media/${path}`;
  });
}

function announce(album) {
  return limits.feed(() => delay(5, album));
}

module.exports = { upload, announce };
