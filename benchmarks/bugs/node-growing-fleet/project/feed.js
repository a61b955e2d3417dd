const { setTimeout: delay } = require('node:timers/promises');

class Feed {
  constructor(vehicles) {
    this.vehicles = vehicles;
    this.offset = 0;
  }

  async poll() {
    await delay(10);
    return Array.from({ length: 50 }, () => {
      this.offset += 1;
      return {
        vehicle: `van-${this.offset % this.vehicles}`,
        lat: 52 + Math.random(),
        lon: 4 + Math.random(),
        speed: Math.round(Math.random() * 130),
      };
    });
  }
}

module.exports = { Feed };
