const { once } = require("node:events");
const fs = require("node:fs");

class Journal {
  constructor(path) {
    this.stream = fs.createWriteStream(path, { flags: "a", highWaterMark: 16384 });
    this.sequence = 0;
  }

  async append(entry) {
    const line = `${JSON.stringify({ sequence: ++this.sequence, ...entry })}\n`;
    this.stream.write(line);
    await once(this.stream, "drain");
  }
}

module.exports = { Journal };
