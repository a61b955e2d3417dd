"""Keeps values with secret-looking names from a model. It goes by names, so it is a courtesy and not a boundary."""

import re

MASK = "<masked>"

WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
SECRET = re.compile(
    r"(password|passwd|passphrase|secret|credential|apikey|privatekey|accesskey|authorization|cookie)s?$|token$"
    r"|(^| )(pwd|pass|auth|jwt|bearer|creds|otp|cvv|cvc|ssn|sessionid|secret)$"
    r"|(api|private|access|signing|encryption|master|license|session|ssh|auth|secret) keys?$"
    r"|(access|refresh|api|auth) tokens$|(card|security) (number|code)$|connection string$"
)
CARRIERS = {"value", "hash", "header", "str", "string", "text", "bytes", "raw", "plain", "hex", "b", "base", "v"}
"""Last words that say how a secret is held (`password_hash`), unlike those that tell about it (`token_count`)."""

NAMED = re.compile(r"""(?<![\w-])([A-Za-z_][\w-]{1,63})(?:\\?["'])?(?: ?(?:=>|=(?!=)) ?|: ?|(?<=["']), (?=b?["']))""")
VALUE = re.compile(r"""b?"(?:\\.|[^"\\])*"?|b?'(?:\\.|[^'\\])*'?|(?:(?:Bearer|Basic) )?[^\s,;&"'(){}\[\]]+""")
TELLS_NOTHING = {"", "''", '""', "b''", "None", "null", "nil", "undefined", "True", "False", "true", "false"}
"""That a secret is missing is often the bug."""
URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)[^\s/@]{1,256}(?=@)")


def looks_secret(name: str) -> bool:
    """Goes by how a name ends, in any spelling: `DB_PASSWORD`, `apiKey` and `'X-Auth-Token'`, but not `token_count`."""
    words = [word.lower() for word in WORDS.findall(name[-200:])]
    while words and not SECRET.search(" ".join(words)):
        if words.pop() not in CARRIERS:
            return False
    return bool(words)


def mask(name: str, value: str) -> str:
    """A named value as it may be shown. Do not show the children of a name that `looks_secret`."""
    return MASK if looks_secret(name) and value not in TELLS_NOTHING else mask_text(value)


def mask_text(text: str) -> str:
    """Masks inside a printed value: `User(password='x')`, `{"token": "x"}`, `?api_key=x`, `redis://:x@host`."""
    text = URL_PASSWORD.sub(rf"\1{MASK}", text)
    parts, done = [], 0
    for named in NAMED.finditer(text):
        if named.start() >= done and looks_secret(named[1]):
            value = VALUE.match(text, named.end())
            if value and value[0] not in TELLS_NOTHING:
                parts += [text[done : value.start()], MASK]
                done = value.end()
    return "".join([*parts, text[done:]])
