"""The lines to blame for a failure: Ochiai's formula, weighed by whether a line feeds it and can be wrong at all."""

import math
import re
from collections import Counter

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Json

NO_STATEMENT = re.compile(r"\s*($|#|//|/?\*|[)\]}]+[;,]?\s*$|(} )?(else|try|finally)\W*$)")
LINES = 6
UNRELATED, PASSES_ON, DATA, FORK = 0.6, 0.86, 0.93, 0.85
"""What is left of the score of a line that is not seen to feed the failure, of one that only passes a value on, of one
that only names data, and of a line's for the condition that led to it."""


class Ranking:
    def __init__(self, failing: list[list[Place]], passing: list[list[Place]], project: Project) -> None:
        self._failing, self._passing, self._project = len(failing), len(passing), project
        self._failed = Counter(place for run in failing for place in dict.fromkeys(run))
        self._passed = Counter(place for run in passing for place in set(run))

    def suspects(self, stack: list[Json], message: str) -> list[Json]:
        """`stack` has the project's frames of the failure, if it has any."""
        origins = Origins(stack, set(self._failed), self._project)
        feeding = origins.weights(message) if stack else {}
        apart = (place for place in self._failed if self._passed[place] < self._passing)
        scores = {}
        for place in dict.fromkeys([*feeding, *apart]):
            if self._is_statement(place, place in feeding):
                kind = PASSES_ON if origins.only_passes_on(place) else DATA if origins.is_data(place) else 1
                scores[place] = self._ochiai(place) * kind * (UNRELATED + (1 - UNRELATED) * feeding.get(place, 0))
        for place in _best(scores):
            for fork in self._forks(place):
                scores[fork] = max(scores.get(fork, 0), self._ochiai(place) * FORK)
                scores[place] = self._ochiai(place)
        return [
            self._project.suspect([{"file": place[0], "line": place[1]}], self._note(place, place in feeding))
            for place in _best(scores)
        ]

    def _is_statement(self, place: Place, feeds: bool) -> bool:
        """A function's first line counts for a default value, or for a body that is on it."""
        text = self._project.text(place)
        if source.function_name(text) and not re.search(r"=> *[^ {]|\breturn\b", text):
            return feeds and "=" in text and not source.is_in_test(place, self._project)
        return not (NO_STATEMENT.match(text) or source.is_in_test(place, self._project))

    def _ochiai(self, place: Place) -> float:
        """A line of which nothing is known counts as one that every run took."""
        if not (count := self._failed[place]):
            return math.sqrt((self._failing or 1) / ((self._failing or 1) + self._passing))
        return count / math.sqrt(self._failing * (count + self._passed[place]))

    def _forks(self, place: Place) -> list[Place]:
        """The conditions just above it at which passing runs went another way."""
        above = ((place[0], place[1] - back) for back in (1, 2, 3))
        taken = (each for each in above if each in self._failed and self._passed[each] > self._passed[place])
        return [each for each in taken if place in self._failed and source.CONDITION.match(self._project.text(each))]

    def _note(self, place: Place, feeds: bool) -> str:
        parts = ["feeds the failing line"] if feeds else []
        if self._passing and (count := self._failed[place]):
            parts.append(f"run by {count} of {self._failing} failing, {self._passed[place]} of {self._passing} passing")
        return "; ".join(parts)


def _best(scores: dict[Place, float]) -> list[Place]:
    return sorted(scores, key=lambda place: -scores[place])[:LINES]
