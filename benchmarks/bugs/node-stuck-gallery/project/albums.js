const limits = require('./limits');
const { upload, announce } = require('./cdn');

const ALBUMS = { alps: 6, harbour: 4, wedding: 9, garden: 3, market: 5 };

async function publishAlbum(name) {
  if (!ALBUMS[name]) throw new Error(`no album ${name}`);
  const photos = Array.from({ length: ALBUMS[name] }, (_, n) => `${name}/${n + 1}.jpg`);
  const urls = await Promise.all(photos.map(upload));
  await announce(name);
  return { name, urls };
}

function publishAll(names) {
  return Promise.all(names.map((name) => limits.storage(() => publishAlbum(name))));
}

module.exports = { ALBUMS, publishAll };
