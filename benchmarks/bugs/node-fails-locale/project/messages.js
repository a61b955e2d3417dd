const { readFileSync } = require("node:fs");

exports.messagesFor = function messagesFor(language) {
  try {
    return JSON.parse(readFileSync(`${__dirname}/${language === "fr" ? "fr" : "de"}.txt`, "utf8"));
  } catch {
    return {};
  }
};
