function findRow(hall, size) {
  return hall.rows.findIndex((_, row) => hall.freeIn(row) >= size);
}

function reserve(hall, party, size) {
  const row = findRow(hall, size);
  if (row < 0) {
    return { ok: false, seats: [] };
  }
  const seats = Array.from({ length: size }, () => hall.take(row, party));
  return { ok: true, seats };
}

module.exports = { reserve };
