"""The failure, what was swallowed before it, and the lines that set the failing runs apart from the passing."""

import math
import re
from collections import Counter
from itertools import pairwise

from reflexbox.sandbox.crashes.tidying import errors_in
from reflexbox.sandbox.diagnosis.digests import Digest, at, plural
from reflexbox.sandbox.diagnosis.project import Place, Project, indent, is_test, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

NO_STATEMENT = re.compile(
    r"\s*($|#|//|/?\*|[)\]}]+[;,]?\s*$|(} )?(else|try|finally)\W*$|(async )?(def|func|function) )"
)
BLOCKS = 5


def title(error: Json) -> str:
    return ": ".join(filter(None, [error.get("type"), " ".join(str(error.get("message") or "").split())[:160]]))


def suspect(report: Json, project: Project, lead: str = "") -> Json | None:
    """The project's innermost frame of the first cause that has one, since the others only pass it on."""
    for error in reversed(list(errors_in(report["error"]))):
        if own := project.own(error.get("frames") or []):
            return project.suspect(own, lead + title(error))
    return None


def failures(reports: list[Json], project: Project) -> Digest:
    found = [(report, each) for report in reports if (each := suspect(report, project))]
    if not found:
        return Digest(f"It fails with {title(reports[0]['error'])}." if reports else "No failure was reported.")
    report, first = found[0]
    if first["note"] == title(report["error"]):
        first["note"] = "fails here"
    who = report.get("thread") if report.get("origin") == "test" else None
    outer = project.own(report["error"].get("frames") or [])
    # What was passed in is often what is wrong.
    callers = [project.suspect([each], "led there") for each in outer if each.get("locals")]
    suspects = [first, *(each for _, each in found[1:]), *callers[:3]]
    return Digest(f"{who or 'It'} fails with {title(report['error'])} at {at(first)}.", suspects)


def digest(sight: Sight, project: Project) -> Digest:
    failure = failures(sight.failures, project)
    failing = [_lines(run, project) for run in sight.runs if run.get("failed")]
    passing = [_lines(run, project) for run in sight.runs if not run.get("failed")]
    failing, passing = list(filter(None, failing)), list(filter(None, passing))
    apart = _apart(failing, passing, project) if failing and passing else []
    swallowed = _swallowed(sight, project)
    notes, finding = [], failure.finding
    if failing and passing:
        notes.append(f"Compared {len(failing)} failing with {plural(len(passing), 'passing run')}.")
    elif failing:
        notes.append("There is no passing run to compare with. Give `passing`, or run tests that pass too.")
    if swallowed:
        finding += f" An exception was swallowed at {at(swallowed[0])}."
    if apart:
        finding += f" What most sets the failing run apart is {at(apart[0])}."
    first, others = failure.suspects[:1], failure.suspects[1:]
    suspects = [*first, *swallowed[:1], *apart[:2], *others[:2], *swallowed[1:3], *apart[2:]]
    return Digest(finding, suspects, notes)


def _lines(run: Json, project: Project) -> list[Place]:
    named = ((project.name(file), lines) for file, lines in run["lines"].items())
    return [(name, line) for name, lines in named if name and not is_test(name) for line in lines]


def _apart(failing: list[list[Place]], passing: list[list[Place]], project: Project) -> list[Json]:
    """Ochiai's ranking. Lines that follow each other with one score are one block, shown by its first."""
    failed = Counter(place for run in failing for place in dict.fromkeys(run))
    passed = Counter(place for run in passing for place in set(run))
    scores = {
        place: count / math.sqrt(len(failing) * (count + passed[place]))
        for place, count in failed.items()
        if passed[place] < len(passing) and not NO_STATEMENT.match(project.text(place))
    }
    starts, lengths = dict[Place, Place](), Counter[Place]()
    for before, place in pairwise([("", 0), *sorted(scores)]):
        near = before[0] == place[0] and place[1] - before[1] <= 2 and scores[before] == scores[place]
        within = near and indent(project.text(place)) >= indent(project.text(starts[before]))
        starts[place] = starts[before] if within else place
        lengths[starts[place]] = place[1] - starts[place][1]
    order = {place: index for index, place in enumerate(failed)}

    def is_branch(place: Place) -> bool:
        """The passing runs came to the test just above it, and went the other way."""
        return any(passed[place[0], place[1] - back] for back in (1, 2))

    def note(place: Place) -> str:
        extent = f"to line {place[1] + lengths[place]}: " if lengths[place] else ""
        return f"{extent}run by {failed[place]} of {len(failing)} failing, {passed[place]} of {len(passing)} passing"

    ranked = sorted(lengths, key=lambda place: (-scores[place], not is_branch(place), order[place]))[:BLOCKS]
    return [project.suspect([{"file": file, "line": line}], note((file, line))) for file, line in ranked]


def _swallowed(sight: Sight, project: Project) -> list[Json]:
    """Those of the failing runs, unless passing runs raise them too, or they are the failure itself."""
    failed = {(run.get("pid"), run.get("test")) for run in sight.runs if run.get("failed")}
    errors = (error for report in sight.failures for error in errors_in(report["error"]))
    usual = {
        (error.get("type", "").rpartition(".")[2], where(own[0])) for error in errors if (own := _own(error, project))
    }
    found = []
    for each in sight.swallowed:
        if own := _own(each["error"], project):
            key = each["error"].get("type"), where(own[0])
            if each.get("passing") or (failed and (each["pid"], each.get("test")) not in failed):
                usual.add(key)
            elif not is_test(own[0]["file"]):
                found.append((key, own, each))
    return [project.suspect(own, _caught(each, own[0], project)) for key, own, each in found if key not in usual]


def _own(error: Json, project: Project) -> list[Json]:
    return project.own(error.get("frames") or [])


def _caught(swallowed: Json, raised: Json, project: Project) -> str:
    reached = project.own([swallowed.get("reached") or {}])
    caught = f", and caught around {at(reached[0])}" if reached and where(reached[0]) != where(raised) else ""
    times = f" {swallowed['count']} times" if swallowed.get("count", 1) > 1 else ""
    return f"swallowed{times}{caught}: {title(swallowed['error'])}"
