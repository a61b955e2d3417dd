"""Takes off what a terminal, a logger, a CI service or a mail program has put on a program's own output."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from reflexbox.orchestrator.text.rendering import plain

LONGEST_LINE = 2000
WIDTHS, USUAL_WIDTHS = range(40, 251), (72, 76, 80, 100, 120, 132)
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
_MOMENT = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{{2}} [ \d]\d )?{_TIME}"
PREFIX = re.compile(
    r"(?:> ?)*"  # a quotation
    rf"(?:[^\t]{{1,200}}\t[^\t]{{1,200}}\t\ufeff?(?={_MOMENT}))?"  # gh run view --log
    r"(?:[\w.-]{1,80}[-_]\d+ +\| ?)?"  # Compose
    rf"(?:(?:{_MOMENT}|\[{_MOMENT}\])(?: |$)"
    r"(?:(?:\S+ )?[\w.-]+\[[\w.]+\]: ?|std(?:out|err) F |\d\d[OE][+ ])?){0,2}"  # syslog and Heroku, CRI, GitLab
    r"(?:##\[\w+\])?"
)
LEFT_OF_COLOURS = re.compile(r"(?:\^\[|\ufffd|\u241b|\\u001b|\\x1b|\\033)\[[\d;]*[mK]")
"""An escape as `less`, a web page or JSON shows it."""


def lines_of(text: str) -> list[str]:
    text = LEFT_OF_COLOURS.sub("", plain(text)).replace("\xa0", " ").replace("\ufeff", "")
    return [line[:100_000] for line in re.split(r"\r*\n|\r", text)]


def bare(lines: list[str]) -> list[str]:
    return [each[:LONGEST_LINE].rstrip() for line in lines for each in _unpacked(PREFIX.sub("", line, count=1))]


def _unpacked(line: str) -> Iterator[str]:
    """A JSON logger puts a whole stack in one string."""
    if line.startswith('{"') and "\\n" in line:
        with suppress(ValueError, RecursionError):
            yield from "\n".join(_texts(json.loads(line))).splitlines()
            return
    yield line


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        return [text for each in value.values() for text in _texts(each)]
    return [value] if isinstance(value, str) else []


def readings(lines: list[str], starts: re.Pattern[str]) -> Iterator[list[str]]:
    """The lines as they may have been before a terminal or an editor wrapped them, the likeliest first."""
    lengths = Counter(map(len, lines))
    width = max(lengths, default=0)
    if width in USUAL_WIDTHS or (width in WIDTHS and lengths[width] > 1):
        yield _joined(lines, "", lambda line, _: len(line) == width, starts)
    if width not in WIDTHS:
        yield lines
        return
    joined = _joined(lines, " ", lambda line, on: on[0] != " " and len(line) + len(on.split()[0]) >= width, starts)
    yield from (joined, lines) if len(lines) - len(joined) > 1 else (lines, joined)  # some line is always the longest


def _joined(lines: list[str], gap: str, goes_on: Callable[[str, str], bool], starts: re.Pattern[str]) -> list[str]:
    rows = [[line] for line in lines[:1]]
    for before, line in pairwise(lines):
        begins = (prefix := PREFIX.match(line)) and (prefix.end() > 7 or starts.match(line, prefix.end()))
        if line.strip() and not begins and goes_on(before, line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [gap.join(row) for row in rows]
