class Hall {
  constructor(rows, width) {
    this.width = width;
    this.rows = new Array(rows).fill(new Array(width).fill(null));
  }

  freeIn(row) {
    return this.rows[row].filter((seat) => seat === null).length;
  }

  take(row, party) {
    const seat = this.rows[row].indexOf(null);
    this.rows[row][seat] = party;
    return `${String.fromCharCode(65 + row)}${seat + 1}`;
  }
}

module.exports = { Hall };
