const USERS = { 1: { name: "Ada" } };

exports.Pool = class Pool {
  constructor(size) {
    this.free = Array.from({ length: size }, () => ({ get: async (id) => USERS[id] }));
    this.waiting = [];
  }

  acquire() {
    if (this.free.length) return Promise.resolve(this.free.pop());
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  release(connection) {
    const next = this.waiting.shift();
    if (next) next(connection);
    else this.free.push(connection);
  }
};
