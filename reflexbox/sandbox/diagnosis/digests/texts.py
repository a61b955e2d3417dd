"""Where a wrong text is written. A table or a template has no lines that run, but its words show in the failure."""

import re
from collections import defaultdict
from collections.abc import Iterable

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, is_test, where
from reflexbox.sandbox.diagnosis.sight import Json

SIDES = re.compile(r"(.*?) [!=]==? (.*?)(?: \+ where |$)")
GAP = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-.\d]*[a-z]|\\x?.")
"""What is filled in, or is spelt in another way in a message."""
SHORTEST, MOST_ALIKE = 6, 2


def sources(stack: list[Json], message: str, lines: Iterable[tuple[Place, str]], project: Project) -> list[Place]:
    """Of the `lines`, those with the longest text that is on one side of a failed comparison, and not in its test."""
    if not (stack and is_test(stack[0]["file"]) and (compared := SIDES.match(message))):
        return []
    one, other = map(_quoted, compared.groups())
    tests = (source.head(where(each), project) for each in stack if is_test(each["file"]))
    expected = [text for test in tests for _, line in project.body(test) for text in _quoted(line)]
    found = defaultdict[str, list[Place]](list)
    for place, line in lines if one or other else ():
        for text in _quoted(line):
            part = max(map(str.strip, GAP.split(text)), key=len)
            is_whole = (text in one) != (text in other) and text not in expected
            is_part = _has(one, part) != _has(other, part) and not _has(expected, part)
            if len(part.encode()) >= SHORTEST and (is_whole or is_part):
                found[part].append(place)
    places = found[max(found, key=len, default="")]
    return places if len(places) <= MOST_ALIKE else []


def _has(texts: list[str], part: str) -> bool:
    return any(part in each for each in texts)


def _quoted(text: str) -> list[str]:
    return [each[1:-1] for each in source.STRING.findall(text)]
