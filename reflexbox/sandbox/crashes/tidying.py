"""From a report as the app sent it to a crash as it is kept: bounded, with source, and with secrets masked."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reflexbox.sandbox import secrets
from reflexbox.sandbox.crashes import Json

ERRORS = 10
INNER_FRAMES, OUTER_FRAMES = 60, 20
FRAMES_WITH_SOURCE = 12
CONTEXT_LINES = 3
VARIABLES = 40
VALUE_CHARACTERS = 800
VALUES_CHARACTERS = 30_000
"""Of all the values in one crash."""
MAX_SOURCE_BYTES = 2**21
ESCAPES = re.compile(r"\x1b\[[\d;]*m")
"""Colours, which test runners put into their messages."""
LIBRARY_FOLDERS = {"node_modules", "site-packages", "vendor", ".venv"}


def errors_in(error: Json) -> Iterator[Json]:
    yield error
    for inner in filter(None, [error.get("cause"), *(error.get("members") or ())]):
        yield from errors_in(inner)


def _hidden(variables: list[Json] | None) -> Iterator[str]:
    for variable in (variables or [])[:VARIABLES]:
        yield from secrets.hidden(str(variable["name"]), str(variable["value"])[: 2 * VALUE_CHARACTERS])
        yield from _hidden(variable.get("children"))


def secrets_in(env: dict[str, str]) -> set[str]:
    return {secret for name in env.keys() - {"PWD"} for secret in secrets.hidden(name, f"'{env[name]}'")}


class Tidying:
    """One report's worth of budgets."""

    def __init__(self, root: Path, cwd: Path, error: Json, known_secrets: set[str]) -> None:
        self._root, self._cwd = root, cwd
        self._errors, self._sources, self._characters = ERRORS, FRAMES_WITH_SOURCE, VALUES_CHARACTERS
        frames = (frame for each in errors_in(error) for frame in each.get("frames") or ())
        found = {secret for frame in frames for secret in _hidden(frame.get("locals"))}
        self._secrets = sorted(known_secrets | found, key=len, reverse=True)[:100]

    def error(self, error: Json) -> Json:
        self._errors -= 1
        frames = list(error.get("frames") or ())
        if dropped := frames[INNER_FRAMES:-OUTER_FRAMES]:
            skipped = sum(1 + int(frame.get("skipped") or 0) for frame in dropped)
            frames[INNER_FRAMES - 1 : -OUTER_FRAMES] = [frames[INNER_FRAMES - 1] | {"skipped": skipped}]
        return {
            "type": self._text(error.get("type") or "Error", 200),
            "message": secrets.mask_text(self._text(ESCAPES.sub("", str(error.get("message") or "")), 2000)),
            "frames": list(map(self._frame, frames)),
            "cause": self.error(error["cause"]) if error.get("cause") and self._errors > 0 else None,
            "members": [self.error(member) for member in error.get("members") or () if self._errors > 0],
        }

    def _text(self, value: object, limit: int) -> str:
        text = secrets.without(self._secrets, str(value)[: limit + 4096])
        return text[:limit].encode(errors="replace").decode().replace("\0", "\\0") + ("…" if len(text) > limit else "")

    def _frame(self, frame: Json) -> Json:
        file, line = str(frame.get("file") or ""), int(frame.get("line") or 0)
        path = self._find(file)
        inside = path.is_relative_to(self._root)
        library = not inside or not LIBRARY_FOLDERS.isdisjoint(path.relative_to(self._root).parts)
        return {
            "file": self._text(path.relative_to(self._root) if inside else file.rpartition("site-packages/")[2], 300),
            "line": line,
            "function": self._text(frame.get("function") or "", 200),
            "library": library,
            "source": [] if library else self._source(path, line),
            "locals": self._variables(frame.get("locals"), depth=2),
            "skipped": int(frame.get("skipped") or 0),
        }

    def _find(self, file: str) -> Path:
        """Rust names files from the app's folder, or from the top of a Cargo workspace above it."""
        places = () if file.startswith("/") else (folder / file for folder in (self._cwd, *self._cwd.parents))
        return Path(os.path.normpath(next(filter(os.path.isfile, places), file)))

    def _source(self, path: Path, line: int) -> list[Json]:
        """It is kept with the crash, because the file is about to be edited."""
        self._sources -= 1
        with suppress(OSError, ValueError):
            readable = path.resolve().is_relative_to(self._root) and path.is_file()
            if self._sources >= 0 and line > 0 and readable and path.stat().st_size <= MAX_SOURCE_BYTES:
                first = max(1, line - CONTEXT_LINES)
                lines = path.read_bytes().splitlines()[first - 1 : line + CONTEXT_LINES]
                texts = (self._text(text.decode("utf-8-sig", "replace"), 200) for text in lines)
                return [{"number": number, "text": text} for number, text in enumerate(texts, first)]
        return []

    def _variables(self, variables: list[Json] | None, depth: int) -> list[Json]:
        kept = []
        for variable in (variables or [])[:VARIABLES]:
            if self._characters <= 0:
                break
            if secrets.is_of_a_secret(name := self._text(variable["name"], 100)):
                continue
            value = secrets.mask(name, self._text(variable["value"], VALUE_CHARACTERS))
            self._characters -= len(name) + len(value) + 40
            children = variable.get("children") if depth and not secrets.looks_secret(name, value) else None
            kept.append({"name": name, "value": value, "children": self._variables(children, depth - 1)})
        return kept
