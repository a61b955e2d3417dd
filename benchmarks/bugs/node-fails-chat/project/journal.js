const zlib = require('node:zlib');
const { encode, split } = require('./frames');

class Journal {
  segments = [];
  pending = [];
  seq = 0;

  append(message) {
    this.seq += 1;
    this.pending.push(encode({ seq: this.seq, ...message }));
    if (this.pending.length === 2) this.seal();
  }

  seal() {
    if (!this.pending.length) return;
    this.segments.push(zlib.deflateSync(Buffer.concat(this.pending)));
    this.pending = [];
  }

  *messages() {
    this.seal();
    for (const segment of this.segments) {
      for (const payload of split(zlib.inflateSync(segment))) yield JSON.parse(payload.toString());
    }
  }
}

module.exports = { Journal };
