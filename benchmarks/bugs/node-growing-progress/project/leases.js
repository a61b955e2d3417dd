const RENEW_MS = 10_000;
const held = new Map();

class Lease {
  constructor(name, describe) {
    this.name = name;
    this.describe = describe;
    held.set(name, { renewed: Date.now(), progress: describe() });
    this.timer = setInterval(() => this.renew(), RENEW_MS).unref();
  }

  renew() {
    const entry = held.get(this.name);
    if (entry) Object.assign(entry, { renewed: Date.now(), progress: this.describe() });
  }

  release() {
    clearInterval(this.renewal);
    held.delete(this.name);
  }
}

exports.acquire = (name, describe) => (held.has(name) ? null : new Lease(name, describe));
exports.running = () => Object.fromEntries(held);
