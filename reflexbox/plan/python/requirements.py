"""Requirement files and single requirements, read by the plan and again by the installer."""

import re
from collections.abc import Iterator

from reflexbox.plan import shell
from reflexbox.plan.files import Files, join, parent

INCLUDE = r"(-r|-c|--requirement|--constraint)[ \t=]*(?!https?:)(\S+)"
CONSTRAINT = "--bound "
"""Marks a line that only limits a package, if something else requires it."""
AS_OF = "--as-of "
"""Before a day, after which no release is taken unless the earlier ones fail."""
WHOLE_PROJECT = "--project"
"""Stands for the dependencies in pyproject.toml, which uv must read itself since they have sources."""
ONLY_PIPS = r"(?<=\S)[ \t]{1,20}--(no-binary|only-binary|install-option|global-option)[ =]\S+"
"""Options after a requirement, for which uv would refuse it."""
PLAIN_GIT = r"\b(git\+)?git://"
"""uv refuses git's own protocol, and the large hosts have closed it."""
MAX_FILES, MAX_LINES = 50, 5000


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def name_of(line: str) -> str:
    """Empty for an option, a path or a bare URL."""
    found = re.match(r"([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@]|--hash)", line) or re.search(r"#egg=([\w.-]+)", line)
    return canonical(found[1]) if found else ""


def pin_of(line: str) -> str:
    """The one release, or series, that it allows."""
    found = re.match(r"[\w.-]+\s*(?:\[[^\]]*\])?\s*\(?(?:===?\s*(\d[\w.!+*]*)|~=\s*(\d+\.\d+)\.\d)", line)
    return (found[1] or f"{found[2]}.*") if found else ""


def flattened(files: Files, folder: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line with its source, and what `-r` and `-c` name in their place."""
    seen: set[str] = set()

    def walk(line: str, source: str, place: str, mark: str) -> Iterator[tuple[str, str]]:
        if not (included := re.match(INCLUDE, line)):
            yield mark + line, source
        elif (name := join(place, shell.unquoted(included[2]))) not in seen and len(seen) < MAX_FILES:
            seen.add(name)
            if not files.is_file(name):
                file, _, number = source.rpartition(":")
                files.refuse(file or name, f"names {name[:200]}, which is not in the project", number or 1)
            for number_of_line, inner in _lines(files, name):
                marked = CONSTRAINT if included[1] in ("-c", "--constraint") else mark
                yield from walk(inner, f"{name}:{number_of_line}", parent(name), marked)

    for line in lines:
        yield from walk(line, "", folder, "")


def _lines(files: Files, name: str) -> Iterator[tuple[int, str]]:
    pending, first, count = "", 0, 0
    for number, raw in enumerate(files.text(name).split("\n"), 1):
        if not (raw or pending):
            continue
        first = first if pending else number
        line = re.sub(r"(^|\s)#.*", "", raw.replace("\xa0", " ")).strip()
        pending += line.removesuffix("\\")
        if pending and not line.endswith("\\"):
            if (count := count + 1) > MAX_LINES:
                files.refuse(name, f"has over {MAX_LINES:,} requirements", first)
                return
            yield first, re.sub(PLAIN_GIT, "git+https://", re.sub(ONLY_PIPS, "", pending)).strip()
            pending = ""
