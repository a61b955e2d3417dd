class Tracker {
  constructor() {
    this.active = new Map();
    this.completed = 0;
  }

  begin(id, work) {
    this.active.set(String(id), work);
  }

  has(id) {
    return this.active.has(String(id));
  }

  finish(id) {
    this.completed += 1;
    this.active.delete(id);
  }
}

module.exports = { Tracker };
