const WINDOW = 100;

class Output {
  constructor() {
    this.totals = [];
    this.shaking = new Set();
  }

  add(batch) {
    this.totals.push(batch.reduce((sum, sample) => sum + sample.kilowatts, 0));
    if (this.totals.length > WINDOW) this.totals.shift();
    for (const { turbine, vibration } of batch) {
      if (Math.max(...vibration) > 0.8) this.shaking.add(turbine);
      else this.shaking.delete(turbine);
    }
  }

  summary() {
    const mean = this.totals.reduce((a, b) => a + b, 0) / this.totals.length;
    return { kilowatts: Math.round(mean), alarms: this.shaking.size };
  }
}

module.exports = { Output };
