const GALLERIES = ['Ceramics', 'Prints', 'Textiles', 'Sculpture', 'Coins'];

const objects = Array.from({ length: 40000 }, (_, id) => ({
  id,
  title: `Object ${id}, ${id % 3 ? 'gift' : 'purchase'}`,
  gallery: GALLERIES[id % GALLERIES.length],
  value: 120 + ((id * 7919) % 90000),
}));

function byGallery() {
  const counts = {};
  for (const { gallery } of objects) counts[gallery] = (counts[gallery] ?? 0) + 1;
  return counts;
}

module.exports = { objects, byGallery };
