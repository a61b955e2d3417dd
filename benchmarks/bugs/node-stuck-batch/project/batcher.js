exports.Batcher = class Batcher {
  constructor(size, send) {
    Object.assign(this, { size, send, pending: [] });
  }

  add(row) {
    return new Promise((resolve) => {
      this.pending.push({ row, resolve });
      if (this.pending.length === this.size) this.flush();
    });
  }

  async flush() {
    const batch = this.pending.splice(0);
    const results = await this.send(batch.map(({ row }) => row));
    batch.forEach(({ resolve }, index) => resolve(results[index]));
  }
};
