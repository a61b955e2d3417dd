const { EventEmitter } = require('node:events');

function phrases(word, count) {
  return new Map(Array.from({ length: count }, (_, n) => [`label.${n}`, `${word} ${n}`]));
}

class Catalogue extends EventEmitter {
  languages = new Map([['en', phrases('Label', 200)], ['de', phrases('Etikett', 150)]]);

  entries(lang) {
    return this.languages.get(lang) ?? [];
  }

  update(lang, key, text) {
    if (!this.languages.has(lang)) return false;
    this.languages.get(lang).set(key, text);
    this.emit('updated');
    return true;
  }
}

module.exports = { catalogue: new Catalogue().setMaxListeners(0) };
