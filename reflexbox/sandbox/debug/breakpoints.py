"""A session's breakpoints. They outlive the app and the supervisor, and follow their lines through edits."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.python_lines import first_to_run
from reflexbox.sandbox.sources import Sources
from reflexbox.sandbox.workspace import Workspace

MAX_BREAKPOINTS = 200
MAX_SOURCE_BYTES = 8 * 2**20
NO_CODE = re.compile(r"\s*($|//|/\*|\* |\*/?$|#(?![\w\[]))")
NO_PYTHON_CODE = re.compile(r"\s*($|#)")


@dataclass
class Breakpoint:
    id: str
    file: str
    line: int
    asked_line: int
    condition: str | None = None
    hit_count: int | None = None
    log_message: str | None = None
    prompt: str | None = None
    hits: int = 0
    """Since the app started, with the condition true."""


def read_source(path: Path) -> list[str]:
    """No lines if the file cannot be read."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n").split("\n")
    return []


def next_code(file: str, lines: list[str], line: int) -> int:
    """The first line from `line` on that has code. Adapters disagree on which way to move."""
    if file.endswith(".py") and (first := first_to_run(lines, line)):
        return first
    empty = NO_PYTHON_CODE if file.endswith(".py") else NO_CODE
    return next((number for number in range(line, len(lines) + 1) if not empty.match(lines[number - 1])), line)


def followed(old: list[str], new: list[str], line: int) -> int:
    """Where a line went in an edit. A deleted one gives way to what follows it."""
    before, after = [text.strip() for text in old], [text.strip() for text in new]
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if start < line <= end:
            if change != "equal" and before.count(before[line - 1]) == after.count(before[line - 1]) == 1:
                return after.index(before[line - 1]) + 1
            return min(new_start + line - start, max(new_end, new_start + 1), len(new))
    return line


class Breakpoints:
    def __init__(self, workspace: Workspace, files: Sources, saved: Path) -> None:
        self._workspace, self._files = workspace, files
        self._saved = saved
        self._all: list[Breakpoint] = []
        self._made = 0
        self._sources: dict[str, list[str]] = {}
        """Each file as it was when its breakpoints' lines were last right."""
        with suppress(OSError, ValueError, TypeError):
            self._made, kept, self._sources = json.loads(saved.read_bytes())
            self._all = [Breakpoint(**fields) for fields in kept]

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(list(self._all))

    def source(self, file: str) -> tuple[str, list[str]]:
        """A file's name, from the project's root if it is the project's, and its lines."""
        path = self._files.find(file)
        if not path.is_file():
            alike = (found for found in self._workspace.root.rglob("*") if found.name == path.name)
            hint = f"Did you mean {self._workspace.name(found)}?" if (found := next(alike, None)) else ""
            raise Problem(Code.NOT_FOUND, f"{file} is not a file in the workspace. {hint or 'Try search_files.'}")
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise Problem(Code.TOO_LARGE, f"{file} is over {MAX_SOURCE_BYTES >> 20} MiB, too large to debug.")
        return self._files.name(path), read_source(path)

    def put(
        self,
        file: str,
        line: int,
        condition: str | None = None,
        hit_count: int | None = None,
        log_message: str | None = None,
        prompt: str | None = None,
    ) -> Breakpoint:
        """A line has one breakpoint, so another there replaces it and takes its id."""
        file, lines = self.source(file)
        if not 1 <= line <= len(lines):
            raise Problem(Code.INVALID, f"{file} has {len(lines)} lines, so there is no line {line}.")
        self.follow_edits()
        placed = next_code(file, lines, line)
        old = next((each for each in self._all if (each.file, each.line) == (file, placed)), None)
        if old:
            self._all.remove(old)
        elif len(self._all) >= MAX_BREAKPOINTS:
            raise Problem(Code.TOO_LARGE, f"A session may have {MAX_BREAKPOINTS} breakpoints. Remove some.")
        else:
            self._made += 1
        name = old.id if old else f"bp{self._made}"
        self._all.append(Breakpoint(name, file, placed, line, condition, hit_count, log_message, prompt))
        self._sources[file] = lines
        self._save()
        return self._all[-1]

    def remove(self, name: str) -> Breakpoint:
        found = next((each for each in self._all if each.id in (name, f"bp{name}")), None)
        if not found:
            known = ", ".join(each.id for each in self._all) or "none"
            raise Problem(Code.NOT_FOUND, f"There is no breakpoint {name}. This session has: {known}.")
        self._all.remove(found)
        if all(each.file != found.file for each in self._all):
            del self._sources[found.file]
        self._save()
        return found

    def follow_edits(self) -> None:
        for file, old in self._sources.items():
            new = read_source(self._workspace.root / file)
            if new and new != old:
                for each in self._all:
                    if each.file == file:
                        each.line = next_code(file, new, followed(old, new, each.line))
                self._sources[file] = new
                self._save()

    def _save(self) -> None:
        with suppress(OSError):
            kept = [asdict(each) | {"hits": 0} for each in self._all]
            self._saved.write_text(json.dumps([self._made, kept, self._sources]))
