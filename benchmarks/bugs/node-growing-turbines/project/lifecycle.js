class Lifecycle {
  constructor() {
    this.stopping = false;
    this.stopped = new Promise((resolve) => {
      this.release = resolve;
    });
  }

  stop() {
    this.stopping = true;
    this.release(null);
  }

  guard(work) {
    return Promise.race([work, this.stopped]);
  }
}

module.exports = { Lifecycle };
