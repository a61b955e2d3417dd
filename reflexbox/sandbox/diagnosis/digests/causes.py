"""A line that may be to blame though it was not seen, with how likely that is beside the lines that were."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Json

WITNESSED, STRONG, LIKELIER, LIKELY, POSSIBLE, SEEN, WEAK = 1.0, 0.9, 0.8, 0.76, 0.68, 0.6, 0.5
"""`SEEN` is the weight of a line that only shows the symptom, so what weighs more is named before it."""


class Cause(NamedTuple):
    weight: float
    place: Place
    note: str
    is_due: bool = False
    """It is named for what it would do, and so whether it ran or not."""

    def suspect(self, project: Project, seen: Json | None = None) -> Json:
        """`seen` is the same line as a suspect already, with its values and callers."""
        if seen:
            return seen | {"note": "; ".join(filter(None, dict.fromkeys([self.note, seen["note"]])))}
        function = source.function_of(self.place, project)
        return project.suspect([{"file": self.place[0], "line": self.place[1], "function": function}], self.note)


def scaled(causes: Iterable[Cause], share: float) -> Iterator[Cause]:
    return (each._replace(weight=each.weight * share) for each in causes)


def likeliest(causes: Iterable[Cause]) -> list[Cause]:
    """One for each line."""
    found: dict[Place, Cause] = {}
    for each in sorted(causes, key=lambda each: -each.weight):
        found.setdefault(each.place, each)
    return list(found.values())
