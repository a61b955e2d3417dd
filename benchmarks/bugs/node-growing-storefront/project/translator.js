const { catalogue } = require('./catalogue');

class Translator {
  constructor(lang) {
    this.lang = lang;
    this.listener = this.reload.bind(this);
    this.reload();
    catalogue.on('updated', this.listener);
  }

  reload() {
    this.phrases = new Map([...catalogue.entries('en'), ...catalogue.entries(this.lang)]);
  }

  text(key) {
    return this.phrases.get(key) ?? key;
  }

  close() {
    catalogue.off('updated', this.reload.bind(this));
  }
}

function localise(req, res, next) {
  req.translator = new Translator(req.query.lang ?? 'en');
  res.once('close', () => req.translator.close());
  next();
}

module.exports = { localise };
