"""How often each line of a live Go process has run. A program that hangs never writes its coverage, so it is read from
memory, as Go's `internal/coverage` lays it out."""

import io
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks import gocover
from reflexbox.sandbox.diagnosis.looks.delve import ANYWHERE, Delve
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Json

PACKAGES = '"internal/coverage/rtcov".Meta.List'
"""From Go 1.23 on."""
ALL = {"MaxVariableRecurse": 2, "MaxArrayValues": 10_000, "MaxStructFields": -1}
ONLY_WHETHER = "1"
"""The mode that does not count."""
HEADER = struct.Struct("40xI")
"""Of a package. It ends with the number of functions, whose offsets follow, and then a table of strings."""


Block = list[int]
"""The first line and column, the last line and column, and the number of statements."""


class Counters:
    """Those of a program that was built without them are empty."""

    def __init__(self, pid: int, project: Project) -> None:
        self._pid, self._project, self._modules = pid, project, gocover.modules(project.root)
        self._packages: list[list[tuple[str, list[Block]]]] = []
        """Of each function: its file, which is empty if it is not the project's, and its blocks."""
        self._section = range(0)

    async def find(self, delve: Delve) -> None:
        """Each package enters itself as it is initialised, so a later call may find more."""
        with suppress(Problem):
            listed = (await delve.ask("Eval", Scope=ANYWHERE, Expr=PACKAGES, Cfg=ALL))["Variable"]["children"] or []
            for package in listed[len(self._packages) :]:
                told = {field["name"]: field for field in package["children"]}
                data = self._read(told["P"]["children"][0]["addr"], int(told["Len"]["value"]))
                functions = _functions(data) if told["CounterMode"]["value"] != ONLY_WHETHER else ()
                self._packages.append([(self._name(file), blocks) for file, blocks in functions])
            if any(self._packages):
                ends = [await delve.value(f"runtime.firstmoduledata.{name}") for name in ("covctrs", "ecovctrs")]
                self._section = range(*(int(each["value"]) for each in ends))

    def _name(self, file: str) -> str:
        return self._project.name(gocover.path_of(file, self._modules)) or ""

    def _read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self._pid}/mem", "rb") as memory:
            memory.seek(address)
            return memory.read(size)

    def times(self, stacks: Iterable[list[Json]] = ()) -> Counter[Place]:
        """A block is counted as it is entered. So the lines after one that a stack stands on have run once less."""
        standing = Counter(place for stack in stacks for frame in stack if (place := self._project.place(frame)))
        found = Counter[Place]()
        for file, (first, column, last, *_), count in self._counted():
            for place in ((file, line) for line in gocover.lines_of((file, first), column, last, self._project)):
                found[place] = max(found[place], count)
                count -= standing[place]
        return +found

    def _counted(self) -> Iterator[tuple[str, Block, int]]:
        """A function that has run has its number of blocks, its package and its index, then each block's count."""
        words = iter(memoryview(self._read(self._section.start, len(self._section))).cast("I"))
        for size in filter(None, words):
            package, index, *counts = islice(words, size + 2)
            file, blocks = self._packages[package - 1][index] if 0 < package <= len(self._packages) else ("", [])
            yield from ((file, *each) for each in zip(blocks, counts, strict=False) if file)

    def runs(self, times: Counter[Place]) -> list[Json]:
        """Every file that is counted is in it, even if none of its lines ran."""
        lines: dict[str, list[int]] = {file: [] for package in self._packages for file, _ in package if file}
        for file, line in times:
            lines[file].append(line)
        counts = {file: [times[file, line] for line in numbers] for file, numbers in lines.items()}
        return [{"lines": lines, "times": counts}] if lines else []


def _functions(data: bytes) -> Iterator[tuple[str, list[Block]]]:
    """Each one's file and blocks. Numbers are in LEB128."""
    reader = io.BytesIO(data)

    def number() -> int:
        byte = reader.read(1)[0]
        return byte if byte < 128 else byte - 128 + (number() << 7)

    [count] = HEADER.unpack(reader.read(HEADER.size))
    offsets = struct.unpack(f"{count}I", reader.read(4 * count))
    strings = [reader.read(number()).decode(errors="replace") for _ in range(number())]
    for offset in offsets:
        reader.seek(offset)
        blocks, _, file = number(), number(), number()
        yield strings[file], [[number() for _ in range(5)] for _ in range(blocks)]
