"""The project's source: which frames are its own, what their lines say, and where a name is used."""

import os
import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from reflexbox.files.edits import Originals, edited_lines
from reflexbox.sandbox.crashes.tidying import LIBRARY_FOLDERS, MAX_SOURCE_BYTES, Tidying, secrets_in
from reflexbox.sandbox.diagnosis.sight import Json

Place = tuple[str, int]
CALLERS = 3
MOST_FILES = 3000
SEARCHED_BYTES, READ_BYTES = 2**24, 2**20
"""For one pattern, and to be taken apart."""
PY, JS, GO, RUST = (".py",), ("js", "jsx", "ts", "tsx"), (".go",), (".rs",)
"""How each language's files end."""
SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx", ".go", ".rs")
TEST = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)\.\w+$")
ASIDE = re.compile(r"(^|/)((examples|bench(es|marks?)?|fuzz)/|(doc\.go|(example|bench(mark)?)\.\w+)$)")
PROGRAM = re.compile(r"(^|/)src/bin/[^/]+\.rs$")
"""One of Rust's, which no other can call."""
SWITCH = re.compile(r"\s*(select|switch)\b")
COMMENT = re.compile(r"\s*(#|//|/?\*\s)")
COSTLY = re.compile(
    r"\.\.\.\w|(?<!throw )\bnew [A-Z]|\b(JSON|Object|Array|Buffer)\.\w+\("
    r"|\.(concat|slice|splice|(un)?shift|includes|indexOf|find\w*|filter|map|sort|split|join|repeat|replace\w*|push)\("
)
"""What makes JavaScript's engine copy or scan."""


def is_test(file: str) -> bool:
    return bool(TEST.search(file))


class Project:
    def __init__(self, root: Path, cwd: Path, env: dict[str, str], originals: Originals | None = None) -> None:
        """`env` is the session's, whose secrets are masked."""
        self.root, self.cwd, self._secrets = root, cwd, secrets_in(env)
        self._originals = originals or {}
        self.name, self.lines, self.everywhere = cache(self._name), cache(self._lines), cache(self._everywhere)
        self._calling, self._openers = cache(self._calling_line), cache(self._opening_lines)

    def _name(self, file: str) -> str | None:
        """From the root, if the file is the project's own."""
        folders = [self.root] if file.startswith("/") else [self.cwd, self.root]
        path = next(filter(os.path.isfile, (Path(os.path.realpath(folder / file)) for folder in folders)), None)
        if path and path.is_relative_to(self.root) and LIBRARY_FOLDERS.isdisjoint(path.relative_to(self.root).parts):
            return str(path.relative_to(self.root))
        return None

    def _lines(self, name: str) -> list[str]:
        with suppress(OSError):
            if (path := self.root / name).stat().st_size <= MAX_SOURCE_BYTES:
                return [line[:500].decode(errors="replace") for line in path.read_bytes().splitlines()]
        return []

    def text(self, place: Place) -> str:
        return "".join(self.lines(place[0])[max(0, place[1] - 1) : place[1]])

    def is_new(self, name: str) -> bool:
        return self._originals.get(name) == []

    def edited(self, files: Container[str]) -> Iterator[Place]:
        """Their lines with uncommitted edits."""
        for name, original in self._originals.items():
            if name in files and self.name(name) == name and self.lines(name):
                yield from ((name, line) for line in sorted(edited_lines(original, (self.root / name).read_bytes())))

    def opener(self, place: Place) -> Place | None:
        """The first line of the block that this one stands in."""
        line = self._openers(place[0]).get(place[1])
        return (place[0], line) if line else None

    def _opening_lines(self, name: str) -> dict[int, int]:
        found, opened = {}, [(-1, 0)]
        for number, text in enumerate(self.lines(name), 1):
            outer = bisect_left(opened, (indent(text), 0))
            found[number] = opened[outer - 1][1]
            if text.strip() and not (COMMENT.match(text) or text.lstrip().startswith(")")):
                opened[outer:] = [(indent(text), number)]
        return found

    def place(self, frame: Json) -> Place | None:
        name = not frame.get("library") and self.name(frame.get("file") or "")
        return (name, int(frame.get("line") or 0)) if name else None

    def own(self, frames: list[Json]) -> list[Json]:
        """The project's frames, each with the library's function that it `calls`, if any."""
        found, inner = [], None
        for frame in frames:
            if place := self.place(frame):
                called = str(inner.get("function") or "") if inner else ""
                line = self._calling(place, called, self._start(inner or {})) if frame.get("about") else place[1]
                calls = "" if inner and self.place(inner) else called
                found.append(frame | {"file": place[0], "line": line, "calls": calls})
            inner = frame
        return found

    def ran(self, run: Json) -> list[Place]:
        """The lines that a run took, less the tests' own."""
        named = ((self.name(file), lines) for file, lines in run["lines"].items())
        return [(name, line) for name, lines in named if name and not is_test(name) for line in lines]

    def _start(self, frame: Json) -> Place | None:
        return self.place(frame | {"line": frame.get("start") or frame.get("line")})

    def _calling_line(self, start: Place, function: str, defined: Place | None) -> int:
        """In the function that starts here, the line that calls the other or passes it on, or else one that copies."""
        name = re.split(r"[. ]", function)[-1]
        body = dict(self.body(start)) or dict(enumerate(self.lines(start[0]), 1) if start[1] == 1 and name else ())
        if name == "(anonymous)" and defined and defined[0] == start[0] and defined[1] in body:
            return defined[1]
        calls = re.compile(rf"(?<![\w$])(?<!function ){re.escape(name)}\s*[(`]|[(,] *{re.escape(name)}[,)]")
        return next((number for number, text in body.items() if (calls if name else COSTLY).search(text)), start[1])

    def body(self, start: Place) -> Iterator[tuple[int, str]]:
        """The lines that are indented below this one, and the cases of Go's `select` and `switch`, which are not."""
        head = self.text(start)
        for number, text in enumerate(self.lines(start[0])[start[1] :], start[1] + 1):
            if text.strip() and indent(text) <= indent(head) and not _continues(head, text):
                return
            yield number, text

    @cached_property
    def _files(self) -> list[str]:
        found: list[str] = []
        for folder, folders, files in os.walk(self.root):
            folders[:] = sorted(name for name in folders if name not in LIBRARY_FOLDERS and name[0] != ".")
            found += filter(None, (self.name(f"{folder}/{name}") for name in sorted(files) if name.endswith(SOURCES)))
            if len(found) > MOST_FILES:
                break
        return found

    def narrow(self, loaded: Iterable[str]) -> None:
        """From now on, leaves out the files that were not loaded, of each kind of which any was."""
        names = set(filter(None, map(self.name, loaded)))
        kinds = tuple({os.path.splitext(name)[1] for name in names}.intersection(SOURCES))
        self._files = [file for file in self._files if file in names or not file.endswith(kinds)]

    def search(self, pattern: str, near: Iterable[str]) -> list[Json]:
        """The lines that match, as frames: those of the `near` files, or else of any in their language."""
        near, matches = list(dict.fromkeys(near)), re.compile(pattern).search

        def matching(lines: Iterable[tuple[Place, str]]) -> list[Json]:
            return [{"file": file, "line": line} for (file, line), text in lines if matches(text)]

        return matching(self.within(near, SEARCHED_BYTES)) or matching(self.all_lines(near, SEARCHED_BYTES))

    def _everywhere(self, pattern: re.Pattern[str], near: str) -> list[Place]:
        """Of `all_lines`, those that match."""
        return [place for place, text in self.all_lines([near]) if pattern.search(text)]

    def all_lines(self, near: Iterable[str], most_bytes: int = READ_BYTES) -> Iterator[tuple[Place, str]]:
        """Those of the `near` files, then of the others in their language, less tests, examples and comments."""
        near = list(near)
        kinds = tuple({os.path.splitext(file)[1] for file in near}) or SOURCES
        others = (file for file in self._files if file.endswith(kinds) and not (is_test(file) or PROGRAM.search(file)))
        if not any(map(ASIDE.search, near)):
            others = (file for file in others if not ASIDE.search(file))
        return self.within([*near, *others], most_bytes)

    def within(self, files: Iterable[str], left: int = READ_BYTES) -> Iterator[tuple[Place, str]]:
        for file in dict.fromkeys(files):
            for number, text in enumerate(self.lines(file) if left > 0 else (), 1):
                left -= len(text)
                if not COMMENT.match(text):
                    yield (file, number), text

    def tidy(self, error: Json) -> Json:
        return Tidying(self.root, self.cwd, error, self._secrets).error(error)

    def masked_text(self, text: str) -> str:
        return str(self.tidy({"message": text})["message"])

    def masked(self, variables: list[Json]) -> list[Json]:
        return list(self.tidy({"frames": [{"locals": variables}]})["frames"][0]["locals"])

    def suspect(self, own: list[Json], note: str) -> Json:
        """The first of these frames of the project's, as `models/diagnosis.py` has it."""
        # A generator or a lambda has a frame of its own on the line, with few names or none.
        here = takewhile(lambda each: where(each) == where(own[0]), own[:3])
        named = {variable["name"]: variable for each in [*here][::-1] for variable in each.get("locals") or ()}
        first = own[0] | {"file": str(self.root / own[0]["file"]), "locals": list(named.values())}
        tidied = self.tidy({"message": note, "frames": [first]})
        [frame] = tidied["frames"]
        callers = dict.fromkeys(f"{each['file']}:{each['line']}" for each in own[1:] if where(each) != where(own[0]))
        return {name: frame[name] for name in ("file", "line", "function", "locals")} | {
            "source": next((line["text"].strip() for line in frame["source"] if line["number"] == frame["line"]), ""),
            "note": tidied["message"],
            "callers": list(callers)[:CALLERS],
        }


def _continues(head: str, text: str) -> bool:
    is_case = SWITCH.match(head) and text.lstrip().startswith(("case ", "default:", "//", "}:"))
    return bool(is_case) or text.lstrip().startswith(")")


def indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def where(frame: Json) -> Place:
    return frame["file"], frame["line"]


def frame_at(place: Place) -> Json:
    return {"file": place[0], "line": place[1]}


def last_name(expression: str) -> str:
    """`lock` of `self.locks[key].lock`, and `locks` of `self.locks[key]`."""
    names = re.findall(r"[A-Za-z_$][\w$]*", re.sub(r"\[[^\]]*\]|\([^)]*\)|\.__\w+__", "", expression))
    return names[-1] if names else ""
