const { History } = require("./history");

class Sheet {
  constructor(size) {
    this.cells = new Array(size).fill(0);
    this.history = new History(10);
  }

  set(index, value) {
    this.history.record([...this.cells]);
    this.cells[index] = value;
  }

  undo() {
    this.cells = this.history.previous() ?? this.cells;
  }

  total() {
    return this.cells.reduce((sum, value) => sum + value, 0);
  }
}

module.exports = { Sheet };
