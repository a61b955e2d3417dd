"""A project's files as the detectors read them: within limits, never outside the root, and with line numbers."""

import fnmatch
import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from reflexbox.files.trees import folders_of
from reflexbox.plan.model import Fact

MAX_BYTES = 2**20
MAX_LOCK_BYTES = 2**24
MAX_SLOW_CHARACTERS = 100_000
"""For the formats whose parsers are slow: YAML, and JSON with comments."""
LONG_KEY = r"""(?:\.[\w"' -]{1,50}){100}"""
"""tomllib takes time by the square of a dotted key's parts."""
MAX_DEPTH, MAX_FILES = 5, 20_000
NOT_SOURCE = {"node_modules", "__pycache__", "vendor", "third_party", "site-packages", "venv", "target", "dist"}
ASIDE = (
    r"(?i)(^|/)(tests?|testing|testdata|__tests__|e2e|fixtures?|docs?|examples?|samples?|demos?|bench\w*|fuzz"
    r"|scripts?|tools?|contrib|extras?|static|templates?|migrations|[^/]*\{\{[^/]*)/"
)
"""Folders that hold something other than the project's own program."""

Table = dict[str, Any]


def join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def parent(name: str) -> str:
    return posixpath.dirname(name) or "."


def within(folder: str, name: str) -> str:
    """The way from the folder to the name."""
    return name if folder == "." else posixpath.relpath(f"/{name}", f"/{folder}")


def around(name: str) -> list[str]:
    """The name, and the folders above it up to the root."""
    return [name] if name in (".", "/") else [name, *around(parent(name))]


def table(data: Any, *keys: str) -> Table:
    """A manifest may hold anything anywhere, so these four give an empty value for one of another type."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def string(data: Any, *keys: str) -> str:
    found = table(data, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else ""


def strings(data: Any, *keys: str) -> list[str]:
    found = table(data, *keys[:-1]).get(keys[-1])
    return [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, str)]


def items(data: Any, *keys: str) -> list[Any]:
    found = table(data, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, list) else []


class Files:
    def __init__(self, root: Path, counts: Callable[[str], bool] = lambda name: True) -> None:
        """`counts` tells the project's own files and folders from others under the root."""
        self._root = os.path.realpath(root)
        self._counts = counts
        self._listings: dict[str, dict[str, bool]] = {}
        self._texts: dict[str, str] = {}
        self.unreadable: dict[str, Fact] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        if folder not in self._listings:
            found = self._scan(folder) if self._may_hold_files(folder) else {}
            prefix = "" if folder == "." else f"{folder}/"
            self._listings[folder] = {name: found[name] for name in sorted(found) if self._counts(prefix + name)}
        return self._listings[folder]

    def is_file(self, name: str) -> bool:
        return self.listing(parent(name)).get(posixpath.basename(name)) is False

    def is_folder(self, name: str) -> bool:
        return name == "." or bool(self.listing(parent(name)).get(posixpath.basename(name)))

    def exists(self, name: str) -> bool:
        return self.is_file(name) or self.is_folder(name)

    def find(self, folder: str, *patterns: str) -> list[str]:
        """The files that match, in the order of the patterns. Only a pattern's last part may have wildcards."""
        found = []
        for pattern in patterns:
            place, last = join(folder, parent(pattern)), posixpath.basename(pattern)
            if {*"*["} & {*last}:
                found += [join(place, name) for name in fnmatch.filter(self._files_in(place), last)]
            elif self.listing(place).get(last) is False:
                found.append(join(place, last))
        return list(dict.fromkeys(found))

    def first(self, folder: str, *patterns: str) -> str | None:
        return next(iter(self.find(folder, *patterns)), None)

    def below(self, folder: str) -> list[str]:
        """The source files under a folder, the shallowest first."""
        return self._sources if folder == "." else [name for name in self._sources if name.startswith(f"{folder}/")]

    def program(self, folder: str, pattern: str) -> list[str]:
        """Those of them whose path matches, tests, examples and the like aside."""
        skip = 0 if folder == "." else len(folder) + 1
        matches = re.compile(pattern).search
        return [name for name in self.below(folder) if matches(name[skip:]) and not re.search(ASIDE, name[skip:])]

    def text(self, name: str) -> str:
        """Empty for a file that is not there, or is past the limit."""
        if name not in self._texts:
            self._texts[name] = self._read(name) if self.is_file(name) else ""
        return self._texts[name]

    def toml(self, name: str) -> Table:
        return self._parsed(name, "TOML")

    def json(self, name: str) -> Table:
        return self._parsed(name, "JSON")

    def jsonc(self, name: str) -> Table:
        return self._parsed(name, "JSON with comments")

    def yaml(self, name: str) -> Table:
        """Every scalar is a string, so that version 3.10 is not 3.1."""
        return self._parsed(name, "YAML")

    def ini(self, name: str) -> Table:
        return self._parsed(name, "INI")

    def xml(self, name: str) -> Table:
        """Only its `texts`: those of its elements and of their attributes."""
        return self._parsed(name, "XML")

    def cite(self, name: str, *needles: str) -> str:
        """`name:line` for the last of the needles, each sought from the one before it."""
        text, at = self.text(name), -1
        for needle in needles:
            at = max(at, text.find(needle, max(at, 0)))
        return name if at < 0 else self.cite_at(name, at)

    def cite_at(self, name: str, offset: int) -> str:
        line = self.text(name).count("\n", 0, offset) + 1
        return f"{name}:{line}"

    def refuse(self, name: str, why: str, line: int | str = 1) -> None:
        self.unreadable.setdefault(name, Fact(why, f"{name}:{line}"))

    @cached_property
    def _sources(self) -> list[str]:
        found: list[str] = []
        folders = ["."]
        for folder in folders:
            listing = self.listing(folder)
            if folder != "." and ("pyvenv.cfg" in listing or os.path.islink(f"{self._root}/{folder}")):
                continue
            for name, is_folder in listing.items():
                path = name if folder == "." else f"{folder}/{name}"
                if not is_folder:
                    found.append(path)
                elif not (name.startswith(".") or name in NOT_SOURCE) and path.count("/") < MAX_DEPTH:
                    folders.append(path)
            if len(found) + len(folders) > MAX_FILES:
                break
        return found

    def _files_in(self, folder: str) -> list[str]:
        return [name for name, is_folder in self.listing(folder).items() if not is_folder]

    def _may_hold_files(self, folder: str) -> bool:
        """Most folders that are asked for are not there, which the root's listing tells with no call."""
        if folder == ".":
            return True
        top = folder.partition("/")[0]
        return (top in ("", ".", "..") or self.is_folder(top)) and all(map(self._counts, folders_of(f"{folder}/")))

    def _scan(self, folder: str) -> dict[str, bool]:
        with suppress(OSError, ValueError), os.scandir(self._inside(folder)) as scan:
            return {entry.name: os.path.isdir(entry) if entry.is_symlink() else entry.is_dir() for entry in scan}
        return {}

    def _inside(self, name: str) -> str:
        path = os.path.realpath(os.path.join(self._root, name))
        if not f"{path}/".startswith(f"{self._root.rstrip('/')}/"):
            raise ValueError("it leads out of the project")
        return path

    def _bytes(self, name: str, most: int) -> bytes:
        if not os.path.isfile(path := self._inside(name)):  # a pipe would never end
            return b""
        with open(path, "rb") as file:
            return file.read(most)

    def _read(self, name: str) -> str:
        limit = MAX_LOCK_BYTES if "lock" in posixpath.basename(name) else MAX_BYTES
        try:
            data = self._bytes(name, limit + 1)
        except (OSError, ValueError) as error:
            self.refuse(name, f"cannot be read: {getattr(error, 'strerror', error)}")
            return ""
        if len(data) > limit:
            self.refuse(name, f"is over the limit of {limit >> 20} MB")
            return ""
        return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\0", "\ufffd")

    def _parsed(self, name: str, form: str) -> Table:
        if not (text := self.text(name)).strip():
            return {}
        found = _parse(text, form)
        if isinstance(found, tuple):
            self.refuse(name, *found)
            return {}
        return found


@lru_cache(maxsize=64)
def _parse(text: str, form: str) -> Table | tuple[str, str]:
    """The table, or what is wrong and on which line. Each start reads the same texts again, hence the cache."""
    if form in ("YAML", "JSON with comments") and len(text) > MAX_SLOW_CHARACTERS:
        return f"is over the limit of {MAX_SLOW_CHARACTERS:,} characters", "1"
    if form == "TOML" and (deep := re.search(LONG_KEY, text)):
        return "is nested too deeply", str(text.count("\n", 0, deep.start()) + 1)
    try:
        found = _PARSERS[form](text)
    except RecursionError:
        return "is nested too deeply", "1"
    except ValueError as error:
        said = " ".join(str(error).split())
        line = re.search(r"(?:line |<string>:)(\d+)", said)
        return f"is not valid {form}: {said[:200].rstrip('.')}", line[1] if line else str(len(text.splitlines()))
    return found if isinstance(found, dict) else ("must hold keys and values", "1")


def _yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.BaseLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            own: Any = super().construct_mapping(node, deep)
            merged = own.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                own = {**table(other), **own}
            return own

    try:
        return yaml.load(text, Loader) or {}
    except yaml.MarkedYAMLError as error:
        raise ValueError(
            f"{error.problem} at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
        ) from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _jsonc(text: str) -> Any:
    import json5

    return json5.loads(text)


def _ini(text: str) -> Any:
    import configparser

    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # the latter for an indented line after a bare key
        raise ValueError(error) from None
    return {section: dict(parser[section]) for section in parser.sections()}


def _xml(text: str) -> Any:
    from xml.etree import ElementTree

    try:
        elements = ElementTree.fromstring(text).iter()
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    return {"texts": [each for element in elements for each in (element.text or "", *element.attrib.values())]}


_PARSERS: dict[str, Callable[[str], Any]] = {
    "TOML": tomllib.loads,
    "JSON": json.loads,
    "JSON with comments": _jsonc,
    "YAML": _yaml,
    "INI": _ini,
    "XML": _xml,
}
