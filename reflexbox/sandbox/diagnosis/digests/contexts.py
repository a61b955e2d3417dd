"""A wait for one of Go's contexts ends when that is cancelled, so the fault may be in which one it was given."""

import re
from collections.abc import Iterable, Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.causes import STRONG, Cause
from reflexbox.sandbox.diagnosis.project import Place, Project

UNCANCELLED = re.compile(r"(?<!Cancel\()(?<!Timeout\()(?<!Deadline\()context\.(Background|TODO|WithoutCancel)\(")
DERIVES = re.compile(r"(\w+), (?:\w+\.)*(\w+) :?= context\.With(?:Cancel|Timeout|Deadline)\w*\((\w*)")
"""The new context, what cancels it, and the one that it is made from."""


def cancels(making: Iterable[Place], project: Project) -> str:
    """A pattern for the calls of what cancels those that are made on these lines."""
    made = filter(None, (DERIVES.search(project.text(each)) for each in making))
    return "|".join(rf"{name}\(\)" for name in ["cancel", *(found[2] for found in made)])


def causes(feeding: list[Place], project: Project) -> Iterator[Cause]:
    """Of the lines that the context came by."""
    for place in (each for each in feeding if not DERIVES.search(project.text(each))):
        before = (text for line, text in project.body(source.head(place, project)) if line < place[1])
        for own, _, outer in (found.groups() for found in map(DERIVES.search, before) if found):
            if own != outer and outer in source.items(project.text(place)):
                yield Cause(STRONG * 1.01, place, f"passes `{outer}`, and not `{own}`, which ends sooner")
    for place in [each for each in feeding if UNCANCELLED.search(project.text(each))][:1]:
        yield Cause(STRONG, place, "gives it a context that nothing can cancel")
