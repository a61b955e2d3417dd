"""Keeps values with secret-looking names from a model. It goes by names, so it is a courtesy and not a boundary."""

import re
from collections.abc import Iterable, Iterator

MASK = "<masked>"

WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
SECRET = re.compile(
    r"(password|passwd|passphrase|secret|credential|apikey|privatekey|accesskey|authorization|cookie)s?$|token$"
    r"|(^| )(pwd|pass|auth|jwt|bearer|creds|otp|cvv|cvc|ssn|sessionid|secret)$"
    r"|(api|private|access|signing|encryption|master|license|session|ssh|auth|secret) keys?$"
    r"|(access|refresh|api|auth) tokens$|(card|security) (number|code)$|connection string$"
)
OF_A_PARSER = re.compile(r"(^| )(next|prev|previous|peek|peeked|lookahead|first|last|start|end|eof|eos|bos|pad) token$")
PARSED = re.compile(
    r"""(?s)(["'])\W{1,3}\1$|(\w+::)?([A-Z][a-z]+)+$|[\w.:*& ]*[({]([^"']|"[^"]*"|'[^']*')*?"""
    r"""\b(?i:line(no)?|col(umn)?|pos(ition)?|span|offset|loc|ttype)[=:]"""
)
"""What a `token` is to a parser: a sign, a variant, or an object with its place in the text."""
TYPED = re.compile(
    r"""(?i)[^"']{0,80}\b(type|kind)["']?(=|: )(?!["']?(bearer|basic|access|refresh|api|jwt|oauth))[^,]{1,60}, """
    r"""["']?(raw|text|lexeme|literal|content|string|tag|value)\b"""
)
UNBROKEN = re.compile(r"""["'][\w.+/=-]{12}""")
"""A type and its text are a parser's too, unless that text could be a key."""
CARRIERS = {"value", "hash", "header", "str", "string", "text", "bytes", "raw", "plain", "hex", "b", "base", "v"}
"""Last words that say how a secret is held (`password_hash`), unlike those that tell about it (`token_count`)."""

NAMED = re.compile(
    r"""(?<![\w-])([A-Za-z_][\w-]{1,63})["']?"""
    r"""(?: ?(?:=>|=(?!=)) ?|:(?!:) ?|(?<=["']), (?=b?(?:'[^']{0,4096}'|"[^"]{0,4096}")(?:\)|\][,\]])))"""  # or a pair
)
QUOTED = r"""b?"(?:\\.|[^"\\])*"?|b?'(?:\\.|[^'\\])*'?"""
VALUE = re.compile(
    rf"""{QUOTED}|(?:[A-Z]\w* (?={{)|[^\s,;&"'(){{}}\[\]]*)[({{\[]|(?:(?:Bearer|Basic) )?[^\s,;&"'(){{}}\[\]]+"""
)
NESTING = re.compile(rf"{QUOTED}|[(){{}}\[\]]")
PROSE = re.compile(r"[\w-]+: (?:[a-z]+|[A-Z][a-z]+)")
"""As in `invalid token: expired`."""
PLACEHOLDER = re.compile(r"\?|%[s(]|\$\d\d?(::[A-Z]+\(?)?")
"""In SQL."""
TELLS_NOTHING = {"", "''", '""', "b''", "None", "null", "nil", "undefined", "True", "False", "true", "false"}
"""That a secret is missing is often the bug."""
OBJECT = re.compile(r"([A-Z]\w{1,60}) ?[({] ?")
FIELD = re.compile(r"(?:, )?([A-Za-z_]{1,40})(?:=|: )")
KIND = re.compile(r"""(?i)(\w+_)?(type|scheme)=["'](basic|bearer|digest)["']""")
LITERAL = re.compile(r"""b?["'](.{6,})["']""")
URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)[^\s/@]{1,256}(?=@)")


def looks_secret(name: str, value: str = "") -> bool:
    """Goes by how a name ends, in any spelling: `DB_PASSWORD`, `apiKey` and `'X-Auth-Token'`, but not `token_count`."""
    words = [word.lower() for word in WORDS.findall(name[-200:])]
    while words and not SECRET.search(" ".join(words)):
        if words.pop() not in CARRIERS:
            return False
    is_plain = words == ["token"] and TYPED.match(value) and not UNBROKEN.search(value[:1000])
    is_parsed = words[-1:] == ["token"] and (
        is_plain or OF_A_PARSER.search(" ".join(words)) or PARSED.match(value[:1000])
    )
    is_count = words == ["pass"] and re.fullmatch(r"\d\d?", value)
    return bool(words) and not (is_parsed or is_count)


def is_of_a_secret(name: str) -> bool:
    """As `credentials.data` is."""
    return any(map(looks_secret, name.split(".")[:-1]))


def mask(name: str, value: str) -> str:
    """A named value as it may be shown. Do not show the children of a name that `looks_secret`."""
    if not looks_secret(name, value) or value in TELLS_NOTHING:
        return mask_text(value)
    return _outline(value) or MASK


def _outline(value: str) -> str | None:
    """Of an object: its class, its fields, and which of those are empty. What it lacks is often the bug."""
    if not (opening := OBJECT.match(value)):
        return None
    fields, position = [], opening.end()
    while (field := FIELD.match(value, position)) and (held := VALUE.match(value, field.end())):
        position = _closing(value, held.end()) if held[0][-1] in "({[" else held.end()
        text = value[held.start() : position]
        is_plain = text in (*TELLS_NOTHING, "{}", "[]") or KIND.fullmatch(f"{field[1]}={text}")
        fields.append(f"{field[1]}={text if is_plain else MASK}")
    return f"{opening[1]}({', '.join(fields)})" if fields else None


def mask_text(text: str) -> str:
    """Masks inside a printed value: `User(password='x')`, `{"token": "x"}`, `?api_key=x`, `redis://:x@host`."""
    parts, done = [], 0
    for start, end in _spans(text):
        parts += [text[done:start], MASK]
        done = end
    return URL_PASSWORD.sub(rf"\1{MASK}", "".join([*parts, text[done:]]))


def hidden(name: str, value: str) -> set[str]:
    """The strings that `mask` hides, if they are long enough to be recognised where they turn up under no name."""
    parts = [value] if looks_secret(name, value) else [value[start:end] for start, end in _spans(value)]
    return {found[1] for part in parts if (found := LITERAL.fullmatch(part))}


def without(known: Iterable[str], text: str) -> str:
    """Masks those of `hidden` wherever they stand."""
    for secret in sorted(known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def _spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for named in NAMED.finditer(text):
        if named.start() < end or not looks_secret(named[1]) or not (value := VALUE.match(text, named.end())):
            continue
        if PLACEHOLDER.fullmatch(value[0]):
            continue
        if value[0] not in TELLS_NOTHING and not PROSE.fullmatch(text, named.start(), value.end()):
            end = _closing(text, value.end()) if value[0][-1] in "({[" else value.end()
            if value[0][-1] not in "({['\"" or looks_secret(named[1], text[value.start() : end]):
                yield value.start(), end
            else:
                end = value.end()


def _closing(text: str, position: int) -> int:
    depth = 1
    for token in NESTING.finditer(text, position):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        if not depth:
            return token.end()
    return len(text)
