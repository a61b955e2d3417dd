class Watch {
  constructor(beacon, sector) {
    this.beacon = beacon;
    this.visibility = beacon.visibility;
    this.bearings = Array.from({ length: 360 }, (_, degrees) => ({
      degrees,
      miles: 14 + 6 * Math.sin((degrees + sector) / 57.3),
    }));
    this.beacon.on('weather', this.update.bind(this));
  }

  update(visibility) {
    this.visibility = visibility;
  }

  async obscured() {
    return this.bearings.filter((bearing) => bearing.miles > this.visibility).length;
  }

  close() {
    this.beacon.off('weather', this.update.bind(this));
  }
}

module.exports = { Watch };
