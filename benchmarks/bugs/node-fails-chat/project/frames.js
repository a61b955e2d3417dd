const VERSION = 2;
const HEADER_SIZE = 5;

function encode(value) {
  const json = JSON.stringify(value);
  const header = Buffer.alloc(HEADER_SIZE);
  header.writeUInt8(VERSION, 0);
  header.writeUInt32BE(json.length, 1);
  return Buffer.concat([header, Buffer.from(json)]);
}

function* split(buffer) {
  let offset = 0;
  while (offset + HEADER_SIZE <= buffer.length) {
    if (buffer.readUInt8(offset) !== VERSION) throw new Error(`unknown frame version at ${offset}`);
    const start = offset + HEADER_SIZE;
    offset = start + buffer.readUInt32BE(offset + 1);
    yield buffer.subarray(start, offset);
  }
}

module.exports = { encode, split };
