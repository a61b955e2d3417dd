class History {
  constructor(limit) {
    this.limit = limit;
    this.versions = [];
  }

  record(version) {
    this.versions.push(version);
    if (this.versions.length > this.limit) {
      this.versions.slice(-this.limit);
    }
  }

  previous() {
    return this.versions.pop();
  }
}

module.exports = { History };
