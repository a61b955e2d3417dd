"""A project's text files, read and written as they declare themselves. No encoding is guessed."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress

from reflexbox.errors import Code, Problem

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
DECLARATION = re.compile(
    rb"(?:[^\n]*\n)??[ \t\f]*(?:#|//|/\*|--|;)[^\n]*?coding[:=][ \t]*([-\w.]+)"  # Python, Ruby, Emacs and Vim
    rb"|<\?xml[^>]*?encoding\s*=\s*[\"']([-\w.]+)"
    rb"|@charset \"([-\w.]+)"
    rb"|\s*<(?s:.*?)(?i:meta[^>]*?charset\s*=\s*[\"']?)([-\w.]+)"
)
HEAD_BYTES = 1024
ASCII = "a.b-c\\u0041+\n"
"""An encoding that a file can declare in ASCII leaves this as it is."""


def declared(head: bytes) -> str | None:
    """The encoding that the start of a file names, if there is such a one."""
    if found := DECLARATION.match(head[:HEAD_BYTES]):
        with suppress(LookupError, UnicodeError):
            name = found[found.lastindex or 0].decode()
            if ASCII.encode(name) == ASCII.encode():
                return codecs.lookup(name).name
    return None


class TextFile:
    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        self._mark = next(filter(data.startswith, MARKS), b"")
        self._body = data.removeprefix(self._mark)
        self._declared = MARKS.get(self._mark) or declared(data)
        self._encoding = self._declared or "utf-8"
        self.binary = b"\0" in data[:8000] and not self._mark

    def shown(self) -> bytes:
        """In UTF-8, but for bytes that are no text."""
        return self._body if self._encoding == "utf-8" else self._body.decode(self._encoding, "replace").encode()

    def text(self) -> str:
        """The text from which the very same bytes come back."""
        with suppress(UnicodeError):
            text = self._body.decode(self._encoding, "surrogateescape")
            if text.encode(self._encoding, "surrogateescape") == self._body:
                return text
        raise self._refusal(f"declares {self._encoding}, but has bytes that an edit in it would alter")

    def rewritten(self, content: str) -> bytes:
        """New content for the whole file, with the kind of line end that most of its lines have."""
        if self.binary:
            return TextFile(self._name, b"").rewritten(content)
        old = self.shown()
        if "\r" not in content and 2 * old.count(b"\r\n") > old.count(b"\n"):
            content = content.replace("\n", "\r\n")
        return self.encoded(content, content)

    def encoded(self, text: str, added: str) -> bytes:
        """The file with this text, of which `added` is the part that is new. The text may declare another encoding."""
        if not (self._declared or added.isascii()):
            try:
                self._body.decode()
            except UnicodeDecodeError as error:
                line = self._body.count(b"\n", 0, error.start) + 1
                why = f"is not UTF-8 (see line {line}) and declares no encoding, so only ASCII can be written into it"
                if not (added == text and declared(text[:HEAD_BYTES].encode())):
                    raise self._refusal(why) from None
        head = text[:HEAD_BYTES].encode(errors="replace")
        encoding = MARKS.get(self._mark) or declared(head) or "utf-8"
        try:
            return self._mark + text.removeprefix("\ufeff" if self._mark else "").encode(encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise self._refusal(f"declares {encoding}, which has no {error.object[error.start]!r}") from None

    def _refusal(self, why: str) -> Problem:
        return Problem(Code.INVALID, f"{self._name} {why}. Nothing was changed. Use an escape, or convert the file.")


def occurrences(text: str, wanted: str, *, overlapping: bool) -> Iterator[tuple[int, int]]:
    """The start and end of each, whichever kind of line end either text has."""
    plain, wanted = text.replace("\r\n", "\n"), wanted.replace("\r\n", "\n")
    shortened = [found.start() - count for count, found in enumerate(re.finditer("\r\n", text))]
    start = plain.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        yield start + bisect_left(shortened, start), end + bisect_left(shortened, end)
        start = plain.find(wanted, start + 1 if overlapping else end)


def replaced(text: str, spans: list[tuple[int, int]], new: str) -> str:
    """A line that is repeated keeps its line end. Any other gets that of the line in which the replacement starts."""
    *lines, rest = new.replace("\r\n", "\n").split("\n")
    pieces, done, line_end, last = [], 0, -1, text.rfind("\n")
    for start, end in spans:
        if line_end < min(start, last):
            line_end = text.find("\n", min(start, last))
        usual = "\r\n" if text[line_end - 1 : line_end + 1] == "\r\n" else "\n"
        own = {line.removesuffix("\r"): f"{line}\n" for line in text[start:end].split("\n")[:-1]}
        pieces += [text[done:start], "".join(own.get(line, line + usual) for line in lines), rest]
        done = end
    return "".join([*pieces, text[done:]])
