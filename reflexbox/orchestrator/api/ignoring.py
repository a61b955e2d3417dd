"""Which files of an upload belong to the project. The answers are those that a link gives for a folder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from pathspec import GitIgnoreSpec

LEFT_OUT = {".git", "__pycache__"}
EXCLUDE = ".git/info/exclude"


def has_say(name: str) -> bool:
    """Whether a file decides what else is left out."""
    return name == EXCLUDE or name.rpartition("/")[2] in (".gitignore", "pyvenv.cfg")


def _patterns(text: str) -> GitIgnoreSpec:
    patterns = GitIgnoreSpec.from_lines([])
    for line in text.removeprefix("\ufeff").splitlines():
        with suppress(ValueError):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([line])
    return patterns


def kept(names: Iterable[str], deciding: Mapping[str, str]) -> list[str]:
    """The names that go in, given the text of each file that has a say. A folder's name ends with a slash."""

    @cache
    def patterns_in(path: str) -> GitIgnoreSpec:
        return _patterns(deciding[path])

    @cache
    def rules_for(folder: str) -> list[tuple[str, GitIgnoreSpec]] | None:
        """The nearest first, each with its own folder. None if the folder is left out."""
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
        if rules is None or name.rstrip("/").rpartition("/")[2] in LEFT_OUT:
            return False
        for folder, patterns in rules:
            if (ignored := patterns.check_file(name[len(folder) :]).include) is not None:
                return not ignored
        return True

    return list(filter(goes_in, names))


def _parent(name: str) -> str:
    return name[: name.rstrip("/").rfind("/") + 1]
