"""A source file as it was before its uncommitted edits, told by a checksum of each line in place of its text."""

import re
import zlib
from bisect import bisect
from collections.abc import Iterable
from difflib import SequenceMatcher

from reflexbox.files.languages import language_of_file

Originals = dict[str, list[int]]
"""By the name of each edited file. A new one has no lines."""
MOST_FILES = 100
"""An edit of more tells little about any one of them."""
MOST_LINES = 10_000
NO_CODE = re.compile(rb"\s*($|#|//)")
GONE = 1
"""Stands for a line that the file no longer has, and of which not even a checksum is told."""


def sources(names: Iterable[str]) -> list[str]:
    found = list(filter(language_of_file, names))
    return found if len(found) <= MOST_FILES else []


def checksums(data: bytes) -> list[int]:
    return [zlib.crc32(line.rstrip()) for line in data.splitlines()[:MOST_LINES]]


def surviving(original: bytes, present: bytes) -> list[int]:
    kept = set(checksums(present))
    return [each if each in kept else GONE for each in checksums(original)]


def edited_lines(original: list[int], present: bytes) -> set[int]:
    """Those that are new, and the code on either side of what was only taken out."""
    code = [number for number, line in enumerate(present.splitlines(), 1) if not NO_CODE.match(line)]
    found: set[int] = set()
    for kind, _, _, start, end in SequenceMatcher(None, original, checksums(present)).get_opcodes():
        if kind != "equal":
            after = bisect(code, start)
            found.update(range(start + 1, end + 1) or code[max(0, after - 1) : after + 1])
    return found
