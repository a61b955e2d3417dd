"""Which files belong to a project, whether a link lists it or a browser uploads it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

LEFT_OUT = {".git", "__pycache__", ".reflect"}
EXCLUDE = ".git/info/exclude"
Rules = list[tuple[str, "GitIgnoreSpec"]]
"""The ignore files above a folder, the nearest first, each with the path of its own folder."""


def has_say(name: str) -> bool:
    """Whether a file decides what else is left out."""
    return name == EXCLUDE or name.rpartition("/")[2] in (".gitignore", "pyvenv.cfg")


def read_patterns(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # a tenth of a command's start, which most commands need not pay

    patterns = GitIgnoreSpec.from_lines([])
    for line in text.removeprefix("\ufeff").splitlines():
        with suppress(ValueError):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([line])
    return patterns


def is_ignored(rules: Rules, name: str) -> bool:
    verdicts = (patterns.check_file(name.removeprefix(folder)).include for folder, patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def kept(names: Iterable[str], deciding: Mapping[str, str]) -> list[str]:
    """The names that go in, given the text of each file that has a say. A folder's name ends with a slash."""

    @cache
    def patterns_in(path: str) -> "GitIgnoreSpec":
        return read_patterns(deciding[path])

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
