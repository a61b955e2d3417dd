class Tracker {
  latest = new Map();
  speeding = [];

  record(position) {
    this.latest.set(position.vehicle, position);
    if (position.speed > 120) {
      this.speeding.push(position);
      if (this.speeding.length > 100) this.speeding.shift();
    }
  }

  summary() {
    return { vehicles: this.latest.size, recentAlerts: this.speeding.length };
  }
}

module.exports = { Tracker };
