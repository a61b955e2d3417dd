"""What the watch saw run, and when. That rules most guesses out, and tells what happened last."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.causes import Cause
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Sight

TAKEN, NOT_TAKEN = 1.08, 0.7
"""What is left of a weight if the line ran, and if it was seen not to."""
STILL_MS = 600
"""A line that ran as lately as this before the look is taken to be running still."""
FUNCTIONS = 4


class History:
    def __init__(self, sight: Sight, project: Project) -> None:
        self._project = project
        runs = (each for run in sight.runs for each in run["lines"].items())
        self.ran = {(name, line) for file, lines in runs if (name := project.name(file)) for line in lines}
        self._entered = {source.head(place, project) for place in self.ran if source.is_in_body(place, project)}
        self.times = Counter[Place]()
        """How often each line ran, in the files where that was counted."""
        self._counted: set[str] = set()
        for run in (each for each in sight.runs if sight.whole and "times" in each):
            for file, counts in run["times"].items():
                self._counted.add(file)
                self.times.update({(file, line): count for line, count in zip(run["lines"][file], counts, strict=True)})
        self._languages = {_language(file) for file, _ in self.ran if file not in self._counted and sight.whole}
        self._heard = {_language(file) for file, _ in self.ran}
        self._languages -= {_language(file) for run in sight.runs if run.get("gaps") for file in run["lines"]}
        steps = reversed(sight.trail)
        self._ago: dict[Place, int] = {place: step["ago"] for step in steps if (place := project.place(step))}
        self.running = {place for place, ago in self._ago.items() if ago < STILL_MS}

    def knows(self, place: Place) -> bool:
        """Whether the line would have been seen, had it ever run."""
        return self.counts(place) or _language(place[0]) in self._languages

    def counts(self, place: Place) -> bool:
        return place[0] in self._counted

    def told(self, place: Place) -> str:
        """Of a line that ran."""
        return {0: "ran", 1: "ran once"}.get(times := self.times[place], f"ran {times:,} times")

    def is_dead(self, place: Place) -> bool:
        """Whether it is sure that its function was never called."""
        start = source.head(place, self._project)
        is_inside = self.knows(place) and bool(source.function_name(self._project.text(start)))
        return is_inside and start not in self._entered and not (start == place and place in self.ran)

    def passed_over(self, place: Place) -> bool:
        """Whether its function did not run during the watch, in which others of its language did."""
        is_unseen = source.is_in_body(place, self._project) and source.head(place, self._project) not in self._entered
        return is_unseen and _language(place[0]) in self._heard

    def latest(self, places: Iterable[Place]) -> list[Place]:
        """Those that have run in a function and then stopped, the latest first."""
        stopped = (each for each in places if each in self._ago and each not in self.running)
        return sorted((each for each in stopped if source.is_in_body(each, self._project)), key=self._ago.__getitem__)

    def sifted(self, causes: Iterable[Cause]) -> Iterator[Cause]:
        """Less those that blame a line for what it never did."""
        for each in causes:
            if each.place in self.ran or each.place in self._entered or not self.knows(each.place):
                yield each
            elif each.is_due:
                yield each._replace(note=f"{each.note}, and never ran")
            elif not (self.is_dead(each.place) or source.EXIT.search(source.code(each.place, self._project))):
                yield each

    def weighed(self, cause: Cause) -> Cause:
        """By whether its line ran, if the test before it did."""
        test = source.condition(cause.place, self._project)
        if cause.place in self.ran and (test != cause.place or source.EXIT.search(self._project.text(test))):
            return cause._replace(weight=cause.weight * TAKEN, note=f"{cause.note}; it {self.told(cause.place)}")
        # Of `if (x) return` on one line, only the next line tells that its test ran.
        sign = (test[0], test[1] + 1) if test == cause.place else test
        is_passed = sign in self.ran and cause.place not in self.ran
        return cause._replace(weight=cause.weight * NOT_TAKEN) if is_passed else cause

    def last(self, waiting: Collection[Place]) -> list[str]:
        """A note on the functions that ran last, with their lines."""
        others = self.latest(at for at in self._ago if not (at in waiting or source.is_in_test(at, self._project)))
        return [f"Last to run, the latest first: {self.by_function(others)}."] if others else []

    def by_function(self, lines: list[Place]) -> str:
        """Of the first few functions that they are in."""
        calls: dict[Place, list[int]] = {}
        for start, places in groupby(lines, key=lambda place: source.head(place, self._project)):
            if len(calls) == FUNCTIONS and start not in calls:
                break
            calls.setdefault(start, []).extend(line for _, line in places)
        return ", ".join(
            f"{source.function_of(at, self._project)} ({at[0]}:{self.spans(at[0], each)})" for at, each in calls.items()
        )

    def spans(self, file: str, lines: Iterable[int]) -> str:
        """Such as `3-7,12`. Only a line of code breaks a span."""
        found: list[list[int]] = []
        for line in sorted(lines):
            between = range(found[-1][-1] + 1, line) if found else ()
            if found and all(source.NO_STATEMENT.match(self._project.text((file, each))) for each in between):
                found[-1][1:] = [line]
            else:
                found.append([line])
        return ("…" if found[6:] else "") + ",".join("-".join(map(str, span)) for span in found[-6:])


def _language(file: str) -> str:
    return re.sub(r"^[cm]?[jt]sx?$", "js", file.rpartition(".")[2])
