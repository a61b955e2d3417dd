const { setTimeout: delay } = require('node:timers/promises');

class Ledger {
  constructor() {
    this.page = { rows: [] };
  }

  async append(kind, fields) {
    await delay(2);
    this.page.rows.push({ kind, ...fields });
  }

  close() {
    const { rows } = this.page;
    this.page = null;
    return rows;
  }
}

async function withLedger(work) {
  const ledger = new Ledger();
  await work(ledger);
  return ledger.close();
}

module.exports = { withLedger };
