"""Keeps the values of a session's variables out of what is stored, and from the built-in agent.

Each value has a stand-in of its own, so the agent can edit a file that holds one. This goes by exact text, so it
prevents accidents and is no boundary: whoever can run code in the sandbox can print a value in base64.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, urlsplit

STAND_IN = re.compile(r"<masked:[\w#]+>")
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|auth|cred|(^|_)pin($|_)", re.IGNORECASE)
LONG, SHORT = 8, 4
"""The least length that is masked under any name, and, as a whole word only, under one that looks secret."""
ORDINARY = re.compile(
    r"true|false|none|null|test(ing)?|debug|production|development|localhost|disabled|critical|127\.0\.0\.1|\W+"
    r"|postgres(ql)?",
    re.IGNORECASE,
)
"""Hiding these would garble every log and file, and protect nothing."""
MAX_FORMER = 200


def _spellings(name: str, value: str) -> Iterator[str]:
    """The value, the parts of it that turn up alone, and each of those as a program escapes it."""
    parts = [(value.strip(), SHORT if SECRET_NAME.search(name) else LONG)]
    parts += [(line.strip(), 2 * LONG) for line in value.splitlines()[:100]]  # a log numbers each line of a key
    with suppress(ValueError):
        password = urlsplit(value).password or ""
        parts += [(password, SHORT), (unquote(password), SHORT)]
    for part, least in parts:
        if len(part) >= least and not ORDINARY.fullmatch(part):
            yield from (part, json.dumps(part)[1:-1], repr(part)[1:-1], quote(part, safe="", errors="replace"))


def each_text(value: Any, change: Callable[[str], str], spared: Collection[str] = ()) -> Any:
    if isinstance(value, dict):
        return {key: item if key in spared else each_text(item, change, spared) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change, spared) for item in value]
    return change(value) if isinstance(value, str) else value


class Mask:
    def __init__(self, variables: Iterable[tuple[str, str]]) -> None:
        self._stand_ins: dict[str, str] = {}
        self._values: dict[str, str] = {}
        counts: dict[str, int] = {}
        for name, value in variables:
            label = re.sub(r"\W", "_", name)
            for spelling in _spellings(name, value):
                if spelling not in self._stand_ins:
                    count = counts[label] = counts.get(label, 0) + 1
                    stand_in = f"<masked:{label}#{count}>" if count > 1 else f"<masked:{label}>"
                    self._stand_ins[spelling], self._values[stand_in] = stand_in, spelling
        self._longest_first = sorted(self._stand_ins, key=len, reverse=True)

    def text(self, text: str) -> str:
        """Masking twice is the same as masking once."""
        if not (present := [value for value in self._longest_first if value in text]):
            return text
        patterns = (re.escape(each) if len(each) >= LONG else rf"(?<!\w){re.escape(each)}(?!\w)" for each in present)
        return re.sub("|".join([STAND_IN.pattern, *patterns]), lambda hit: self._stand_ins.get(hit[0], hit[0]), text)

    def data(self, value: Any, spared: Collection[str] = ()) -> Any:
        """JSON with its strings masked, except under the keys in `spared`."""
        return each_text(value, self.text, spared) if self._values else value

    def restore(self, value: Any) -> Any:
        """JSON with the values back in place of their stand-ins."""
        return each_text(value, lambda text: STAND_IN.sub(lambda hit: self._values.get(hit[0], hit[0]), text))

    def so_far(self, text: str) -> tuple[str, str]:
        """Of a text that is still arriving: what can be shown now, and the end that may be the start of a value."""
        text = self.text(text)
        cut = len(text)
        for value in self._longest_first:
            start = text.find(value[0], max(0, len(text) - len(value) + 1), cut)
            while start >= 0 and not value.startswith(text[start:]):
                start = text.find(value[0], start + 1, cut)
            cut = cut if start < 0 else start
        return text[:cut], text[cut:]


_cached = lru_cache(maxsize=256)(Mask)


def mask_for(env: dict[str, str], former: list[Any]) -> Mask:
    return _cached((*env.items(), *map(tuple, former)))


def retired(old: dict[str, str], new: dict[str, str], former: list[Any]) -> list[Any]:
    """What stays masked once `new` replaces `old`: the log and a running app still have the old values."""
    gone = [[name, value] for name, value in old.items() if new.get(name) != value and [name, value] not in former]
    return [*former, *gone][-MAX_FORMER:]
