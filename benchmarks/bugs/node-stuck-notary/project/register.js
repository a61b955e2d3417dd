const { createHash } = require('node:crypto');
const { Mutex } = require('./mutex');

class Register {
  constructor() {
    this.deeds = [];
    this.mutex = new Mutex();
  }

  async append(text) {
    const previous = this.deeds.at(-1)?.seal ?? '';
    const seal = createHash('sha256').update(previous + text).digest('hex');
    const deed = { id: this.deeds.length + 1, text, seal };
    this.deeds.push(deed);
    return deed;
  }

  record(text) {
    return this.mutex.run(() => this.append(text));
  }

  amend(id) {
    return this.mutex.run(async () => {
      const original = this.deeds[id - 1];
      if (!original) return null;
      const amendment = await this.record(`Amendment to ${original.text}`);
      original.supersededBy = amendment.id;
      return amendment;
    });
  }
}

module.exports = { Register };
