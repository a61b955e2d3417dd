class Lifecycle {
  constructor() {
    this.running = true;
    this.stopped = new Promise((resolve) => {
      this.finish = resolve;
    });
  }

  guard(work) {
    return Promise.race([work, this.stopped]);
  }

  stop() {
    this.running = false;
    this.finish(null);
  }
}

module.exports = { Lifecycle };
