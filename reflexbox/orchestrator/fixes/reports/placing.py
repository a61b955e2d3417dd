"""Maps the paths of another machine onto the project's files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import takewhile
from operator import eq
from urllib.parse import unquote

from reflexbox.models.crashes import Error, Frame, SourceLine

INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
FOREIGN = re.compile(
    r"^node:|^<|/node_modules/|/[Ll]ib(64)?/python\d|/Python\d+/Lib/|/pkg/mod/|/(lib|local|toolcache)/go[^/]*/(.*/)?src/"
    r"|/libexec/src/|/go/src/(runtime|testing|net|reflect)/|^/rustc/|/\.cargo/|/rustlib/|^/_/src/libraries/"
)
AROUND = 2
MAX_QUOTED = 12


def chain_of(error: Error) -> Iterator[Error]:
    yield error
    for inner in [*error.members, *([error.cause] if error.cause else [])]:
        yield from chain_of(inner)


class Places:
    def __init__(self, names: Iterable[str], lines_of: Callable[[str], list[str]]) -> None:
        self._by_base: dict[str, list[list[str]]] = defaultdict(list)
        for name in names:
            self._by_base[name.rpartition("/")[2]].append(name.split("/"))
        self._lines_of = cache(lines_of)
        self.find = cache(self._find)

    def _find(self, path: str) -> str | None:
        """The file whose path ends most like this one. None if there is a doubt, or it is a library's."""
        path = (unquote(path) if "://" in path else path).replace("\\", "/")
        installed = INSTALLED.match(path)
        if not installed and FOREIGN.search(path):
            return None
        parts = path[installed.end() if installed else 0 :].split("/")
        ranks: dict[tuple[int, bool], list[list[str]]] = defaultdict(list)
        for own in self._by_base.get(parts[-1], ()):
            shared = sum(1 for _ in takewhile(bool, map(eq, reversed(own), reversed(parts))))
            if not installed or shared == len(parts):  # the project itself may have been installed
                ranks[shared, shared == len(own)].append(own)
        best = ranks[max(ranks)] if ranks else []
        return "/".join(best[0]) if len(best) == 1 else None

    def place(self, error: Error) -> bool:
        """Give its frames the project's paths. False if none has one."""
        frames = [frame for each in chain_of(error) for frame in each.frames]
        for frame in frames:
            if own := self.find(frame.file):
                frame.file, frame.library = own, False
        return not all(frame.library for frame in frames)

    def quote(self, error: Error) -> None:
        """Give its own frames the project's source. A line that has moved since the report is followed."""
        for frame in [frame for each in chain_of(error) for frame in each.frames if not frame.library][:MAX_QUOTED]:
            self._quote(frame, self._lines_of(frame.file))

    def _quote(self, frame: Frame, lines: list[str]) -> None:
        reported = frame.source[0].text if frame.source else ""
        alike = [number for number, line in enumerate(lines, 1) if reported and line.strip() == reported]
        frame.line = min(alike, key=lambda number: abs(number - frame.line), default=frame.line)
        numbers = range(max(1, frame.line - AROUND), min(len(lines), frame.line + AROUND) + 1)
        frame.source = [SourceLine(number=number, text=lines[number - 1][:300]) for number in numbers]
