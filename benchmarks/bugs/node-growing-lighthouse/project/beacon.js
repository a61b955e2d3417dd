const { EventEmitter } = require('node:events');

class Beacon extends EventEmitter {
  constructor() {
    super();
    this.setMaxListeners(0);
    this.visibility = 12;
  }

  start() {
    setInterval(() => {
      this.visibility = 8 + Math.random() * 8;
      this.emit('weather', this.visibility);
    }, 5000).unref();
  }
}

module.exports = { Beacon };
