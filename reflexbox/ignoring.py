"""Which files belong to a project, whether a link lists it or a browser uploads it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

LEFT_OUT = {".git", "__pycache__", ".reflect"}
EXCLUDE = ".git/info/exclude"
VERSION_FILES = {
    *(".python-version", ".nvmrc", ".node-version", ".go-version", "rust-toolchain", "rust-toolchain.toml"),
    *("global.json", ".tool-versions", "runtime.txt"),
}
"""These are often ignored as one person's own, and say which toolchain that person runs the project on."""


class Patterns:
    """One ignore file. Trying each pattern on each name is slow, and most names hold the plain text of none."""

    def __init__(self, text: str) -> None:
        self._lines = [line for line in text.removeprefix("\ufeff").splitlines() if line.strip() and line[0] != "#"]
        self._suspect = re.compile("|".join(re.escape(_plain_text(line)) for line in self._lines))

    def may_match(self, names: str) -> bool:
        """False if no pattern can match a path that is made of these names."""
        return bool(self._suspect.search(names))

    def verdict(self, name: str) -> bool | None:
        """Whether the name is ignored. None if no pattern says."""
        return self._spec.check_file(name).include if self.may_match(name) else None

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec  # a tenth of a command's start, which most commands need not pay

        spec = GitIgnoreSpec.from_lines([])
        for line in self._lines:
            with suppress(ValueError):  # git passes over a malformed pattern too
                spec += GitIgnoreSpec.from_lines([line])
        return spec


def _plain_text(pattern: str) -> str:
    """Text that is in every name which the pattern matches."""
    simple = re.sub(r"\[\w+\]", "?", pattern.removeprefix("!"))
    pieces: list[str] = re.split(r"[*?/\s]", re.split(r"[\[\\]", simple)[0])
    return max(pieces, key=len)


Rules = list[tuple[str, Patterns]]
"""The ignore files above a folder, the nearest first, each with the path of its own folder."""


def has_say(name: str) -> bool:
    """Whether a file decides what else is left out."""
    return name == EXCLUDE or name.rpartition("/")[2] in (".gitignore", "pyvenv.cfg")


def is_ignored(rules: Rules, name: str) -> bool:
    for folder, patterns in rules:
        if (verdict := patterns.verdict(name.removeprefix(folder))) is not None:
            return verdict and name.rpartition("/")[2] not in VERSION_FILES
    return False


def kept(names: Iterable[str], deciding: Mapping[str, str]) -> list[str]:
    """The names that go in, given the text of each file that has a say. A folder's name ends with a slash."""

    @cache
    def patterns_in(path: str) -> Patterns:
        return Patterns(deciding[path])

    @cache
    def rules_for(folder: str) -> Rules | None:
        """None if the folder is left out."""
        if not folder:
            above = [("", patterns_in(EXCLUDE))] if EXCLUDE in deciding else []
        elif f"{folder}pyvenv.cfg" in deciding or not goes_in(folder):
            return None
        else:
            above = rules_for(_parent(folder)) or []
        own = f"{folder}.gitignore"
        return [(folder, patterns_in(own)), *above] if own in deciding else above

    def goes_in(name: str) -> bool:
        rules = rules_for(_parent(name))
        return not (rules is None or name.rstrip("/").rpartition("/")[2] in LEFT_OUT or is_ignored(rules, name))

    return list(filter(goes_in, names))


def _parent(name: str) -> str:
    return name[: name.rstrip("/").rfind("/") + 1]
