const crypto = require("node:crypto");

function key() {
  return crypto.scryptSync("an example phrase", "contacts", 32);
}

exports.seal = function seal(text) {
  const nonce = crypto.randomBytes(12);
  const cipher = crypto.createCipheriv("aes-256-gcm", key(), nonce);
  return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
};
