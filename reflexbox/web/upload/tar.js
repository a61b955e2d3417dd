const BLOCK = 512;
const encoder = new TextEncoder();
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

function header(type, size, mode) {
  const block = new Uint8Array(BLOCK);
  const put = (offset, text) => block.set(encoder.encode(text), offset);
  const octal = (number, digits) => number.toString(8).padStart(digits, "0");
  put(0, "file");
  put(100, octal(mode, 7));
  put(124, octal(size, 11));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar\x0000");
  const checksum = block.reduce((sum, byte) => sum + byte);
  put(148, `${octal(checksum, 6)}\0`);
  return block;
}

/** A pax record carries a name of any length and alphabet. It starts with its own length, digits included. */
function nameRecord(path) {
  const text = ` path=${path}\n`;
  const bytes = encoder.encode(text).length;
  return encoder.encode(`${bytes + String(bytes + String(bytes).length).length}${text}`);
}

/** A browser does not tell a file's mode, so a script is known by its first line. */
async function isScript(path, file) {
  return /(^|\/)[^./]+$|\.sh$/.test(path) && (await file.slice(0, 2).text()) === "#!";
}

/** A tar archive of `[path, File]` pairs. The Blob refers to the files, so they are not held in memory. */
export async function tar(files) {
  const parts = [];
  for (const [path, file] of files) {
    const name = nameRecord(path);
    const mode = (await isScript(path, file)) ? 0o755 : 0o644;
    parts.push(header("x", name.length, 0o644), name, padding(name.length));
    parts.push(header("0", file.size, mode), file, padding(file.size));
  }
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
