from retries import with_retries

MESSAGES = {
    "en": {"home": "Home", "cart": "Cart", "help": "Help", "gifts": "Gifts", "sale": "Sale"},
    "nl": {"home": "Start", "cart": "Mandje"},
}


class Backend:
    def __init__(self):
        self.online = True

    def fetch(self, language, key):
        if not self.online:
            raise TimeoutError("no answer from the catalog")
        return MESSAGES[language][key]


class Translator:
    def __init__(self, backend, language):
        self.backend = backend
        self.language = language

    def text(self, key):
        try:
            return with_retries(self.backend.fetch, self.language, key)
        except KeyError:
            return self.backend.fetch("en", key)
