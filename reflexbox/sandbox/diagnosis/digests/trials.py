"""Which small change of a likely line makes a failed test pass, and what it does to the other tests."""

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from reflexbox.sandbox.diagnosis.digests import plural
from reflexbox.sandbox.diagnosis.digests.controls import Control, is_same
from reflexbox.sandbox.diagnosis.digests.mutants import Change, Mutants
from reflexbox.sandbox.diagnosis.project import PY, Place, Project
from reflexbox.sandbox.diagnosis.sight import Json

MOST_LINES, OTHER_FAILING, OTHER_PASSING, CONVINCING = 150, 5, 20, 4
CHECKS = 3
"""How many of a line's changes are tried on other tests."""
SLACK, CHECKING = 0.04, 0.1
"""Of all the time: how much longer than usual a trial may take, and how long a line's other tests."""
MENDS, UNCHECKED, BREAKS, SWAYS = 3, 1.6, 1.5, 1.3
"""What a line gains if a change of it passes each test that was tried; if no passing test runs it; if others then fail;
and if a change only gives the same failure another message."""
CAUTION = "A change that passes was tried in memory. It shows where to look, and may not be the right fix."


class Finding(NamedTuple):
    gain: float
    note: str = ""


class Trials:
    def __init__(self, control: Control, runs: list[Json], project: Project, seconds: float) -> None:
        self.found: dict[Place, Finding] = {}
        self.control, self._runs, self._project, self._seconds = control, runs, project, seconds
        self._mutants = cache(lambda file: Mutants(project.root / file))
        self._unchanged = cache(self._others)

    def on(self, places: list[Place]) -> dict[Place, Finding]:
        """The likeliest come first, and get most of the time. A change that passes all of enough tests ends it."""
        control, deadline, checks = self.control, time.monotonic() + self._seconds, Counter[Place]()
        if not control.runner:
            return {}
        seconds, usual = SLACK * self._seconds + control.seconds, control.failure
        for place, change in self._changes(places):
            code = str(self._project.root / place[0]), self._mutants(place[0]).source(place[1], change)
            *earlier, outcome = map(control.run(control.tests, seconds, *code).get, control.tests)
            found = self.found.get(place)
            if any(each != {} for each in earlier):  # to break the test that spoils it mends nothing
                outcome = None
            if outcome == {} and checks[place] < CHECKS:
                checks[place] += 1
                checked = self._checked(place, change, code)
                self.found[place] = found if found and found.gain >= checked.gain else checked
                if checked.gain == MENDS and len(self._unchanged(place)[1]) >= CONVINCING:
                    break
            elif outcome and outcome["lines"] == usual.get("lines") and not (found or is_same(outcome, usual)):
                self.found[place] = Finding(SWAYS)
            if time.monotonic() > deadline:
                break
        return self.found

    def notes(self) -> list[str]:
        has_changes = any(each.note for each in self.found.values())
        return [*self.control.notes, CAUTION] if has_changes else self.control.notes

    def _changes(self, places: list[Place]) -> Iterator[tuple[Place, Change]]:
        """By their cost times their line's rank, which is counted from three. No file is read before it is due."""
        waiting: list[tuple[float, int, int, Place, Change]] = []
        for rank, place in enumerate([each for each in places if each[0].endswith(PY)][:MOST_LINES], 3):
            for number, change in enumerate(self._mutants(place[0]).of(place[1])):
                heapq.heappush(waiting, (rank * change.cost, rank, number, place, change))
            while waiting and waiting[0][0] < rank + 1:
                yield heapq.heappop(waiting)[3:]
        yield from (each[3:] for each in sorted(waiting))

    def _checked(self, place: Place, change: Change, code: tuple[str, str]) -> Finding:
        """A test that does not end in time counts as one that fails."""
        failed, passed, seconds = self._unchanged(place)
        after = self.control.run(failed + passed, SLACK * self._seconds + 2 * seconds, *code)
        unmended, broken = (sum(after.get(name) != {} for name in names) for names in (failed, passed))
        told = [f"the test passes {change.told}"]
        if failed:
            told.append(f"that mends {len(failed) - unmended or 'none'} of {plural(len(failed), 'other failing test')}")
        if passed:
            told.append(f"that breaks {broken or 'none'} of {plural(len(passed), 'passing test')} tried")
        if broken == len(passed) >= CONVINCING:  # it only trades one failure for many
            return Finding(SWAYS)
        return Finding(BREAKS if broken or unmended else MENDS if passed else UNCHECKED, ", and ".join(told))

    def _others(self, place: Place) -> tuple[list[str], list[str], float]:
        """Of the tests that run the line, some that fail again and some that pass again, with the time of all."""
        runs = [run for run in self._runs if run["test"] not in self.control.tests and self._takes(run, place)]
        failed = [run["test"] for run in runs if run.get("failed")][:OTHER_FAILING]
        passed = [run["test"] for run in runs if not run.get("failed")]
        passed, began = passed[:: len(passed) // OTHER_PASSING + 1], time.monotonic()
        now = self.control.run(failed + passed, CHECKING * self._seconds)
        seconds = time.monotonic() - began
        return [each for each in failed if now.get(each)], [each for each in passed if now.get(each) == {}], seconds

    def _takes(self, run: Json, place: Place) -> bool:
        return any(place[1] in lines for file, lines in run["lines"].items() if self._project.name(file) == place[0])
