const { EventEmitter } = require('node:events');

const KINDS = ['spin', 'yoga', 'boxing', 'pilates', 'circuits'];

class Schedule extends EventEmitter {
  constructor() {
    super();
    this.setMaxListeners(0);
    this.classes = Array.from({ length: 84 }, (_, id) => ({ id, kind: KINDS[id % 5], hour: 7 + (id % 12) }));
  }

  snapshot() {
    return this.classes.map((entry) => ({ ...entry }));
  }

  cancel(id) {
    this.classes = this.classes.filter((entry) => entry.id !== id);
    this.emit('cancelled', id);
  }
}

module.exports = { Schedule };
