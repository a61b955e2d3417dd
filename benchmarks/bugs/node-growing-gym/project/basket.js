class Basket {
  constructor(schedule) {
    this.schedule = schedule;
    this.options = schedule.snapshot();
    this.withdraw = this.withdraw.bind(this);
    schedule.on('cancelled', this.withdraw);
  }

  withdraw(id) {
    this.options = this.options.filter((entry) => entry.id !== id);
  }

  suggest(member) {
    return this.options.filter((entry) => entry.hour === 7 + (member % 12)).slice(0, 3);
  }

  dispose() {
    this.schedule.off('canceled', this.withdraw);
  }
}

module.exports = { Basket };
