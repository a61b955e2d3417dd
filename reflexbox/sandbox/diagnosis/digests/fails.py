"""The failure, what was swallowed before it, and the lines that set the failing runs apart from the passing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reflexbox.sandbox.crashes.stacks import RACE
from reflexbox.sandbox.crashes.tidying import errors_in
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import Digest, abridged, at, plural, title
from reflexbox.sandbox.diagnosis.digests.controls import Runner, control
from reflexbox.sandbox.diagnosis.digests.ranking import Ranking
from reflexbox.sandbox.diagnosis.digests.returns import Returns
from reflexbox.sandbox.diagnosis.digests.trials import Trials
from reflexbox.sandbox.diagnosis.project import Place, Project, is_test, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

QUERY_CHARACTERS = 400


def suspect(report: Json, project: Project, lead: str = "") -> Json | None:
    """The project's innermost frame of the first cause that has one, since the others only pass it on."""
    for error in reversed(list(errors_in(report["error"]))):
        if own := project.own(error.get("frames") or []):
            outer = f"{title(report['error'])}, after this " if lead and error is not report["error"] else ""
            return project.suspect(own, lead + outer + title(error))
    return None


def failures(reports: list[Json], project: Project) -> Digest:
    found = [(report, each) for report in reports if (each := suspect(report, project))]
    if not found:
        return Digest(f"It fails with {title(reports[0]['error'])}." if reports else "No failure was reported.")
    report, first = found[0]
    is_itself = first["note"] == title(report["error"])
    first["note"] = "fails here" if is_itself else first["note"]
    who = report.get("thread") if report.get("origin") == "test" else None
    outer = _own(report["error"], project) or _own(report["error"].get("cause") or {}, project)
    # What was passed in is often what is wrong.
    callers = [project.suspect([each], "led there") for each in _across_files(outer) if each.get("locals")]
    members = report["error"].get("members") or []
    beside = [project.suspect(own, title(each)) for each in members[:3] if (own := _own(each, project))]
    suspects = [first, *beside, *(each for _, each in found[1:]), *callers[:3]]
    last = "".join(f" at {at(each)}" for each in _own(report["error"], project)[:1])
    place = f" at {at(first)}" if is_itself else f"{last}, after an error at {at(first)}"
    return Digest(f"{who or 'It'} fails with {title(report['error'])}{place}.", suspects)


def outside(reports: list[Json], project: Project) -> list[str]:
    """Notes on those with no frame of the project's, as when a pool's thread or a worker cannot pass a result on."""
    found = (each for each in reports if not suspect(each, project))
    notes = (f"{each.get('thread') or 'A library'} failed with {title(each['error'])}." for each in found)
    return list(dict.fromkeys(notes))[:2]


def _across_files(stack: list[Json]) -> list[Json]:
    """The innermost two, and then the first of each other file, since one file's frames often only pass a call on."""
    files = {each["file"] for each in stack[:2]}
    firsts = {each["file"]: each for each in reversed(stack) if each["file"] not in files}
    return sorted(stack, key=lambda each: each not in (*stack[:2], *firsts.values()))


def digest(sight: Sight, project: Project, runners: Sequence[Runner] = (), seconds: float = 0) -> Digest:
    """The `runners` can run the command's tests again, and changes to the code are tried for `seconds`."""
    if sight.runs and not sight.failures and all(run.get("test") and not run.get("failed") for run in sight.runs):
        return Digest(f"No test failed, of {len(sight.runs):,} that ended.")
    if races := [each for each in sight.failures[:2] if each["error"].get("type") == RACE]:  # whose lines are known
        return failures(races, project)
    sight, unlike = _of_first_kind(sight)
    failure, test = failures(sight.failures, project), failing_test(sight)
    again = control(runners, sight, test, seconds)
    trials = Trials(again, sight.runs, project, seconds)
    spoilers = [run for run in sight.runs if run.get("test") in again.tests[:-1]]
    before = [place for run in spoilers for place in project.ran(run)]
    failing = [before + project.ran(run) for run in sight.runs if run.get("failed")]
    passing = [project.ran(run) for run in sight.runs if not (run.get("failed") or run in spoilers)]
    failing, passing = list(filter(None, failing)), list(filter(None, passing))
    errors = (error for report in sight.failures for error in reversed(list(errors_in(report["error"]))))
    error = next((each for each in errors if _own(each, project)), {})
    caught = _swallowed(sight, project)
    told = [(_own(each, project), title(each)) for each in [error, *(each["error"] for each in caught[:1])]]
    ranked = (ranking := Ranking(failing, passing, project, sight.loaded)).suspects(told, test, trials)
    swallowed = [
        project.suspect(own := _own(each["error"], project), _caught(each, own[0], project)) for each in caught
    ]
    notes, finding = trials.notes(), failure.finding if sight.failures or not test else f"{test} fails."
    if failing and passing:
        notes.append(f"Compared {len(failing)} failing with {plural(len(passing), 'passing run')}.")
    elif failing:
        notes.append("There is no passing run to compare with. Give `passing`, or run tests that pass too.")
    if unlike:
        notes.append(f"Left out {plural(len(unlike), 'test')} with another kind of error, such as {unlike[0]}.")
    if swallowed:
        finding += f" An exception was swallowed at {at(swallowed[0])}."
    first, others = failure.suspects[:1], failure.suspects[1:]
    for each in (*first, *swallowed):
        if (tried := trials.found.get(where(each))) and tried.note:
            each["note"] += "; " + project.masked_text(tried.note)
    known = {where(each): each["locals"] for each in failure.suspects}
    returns = Returns(sight, test, project)
    # Of a server, the calls of a failing function that returned were other requests'.
    open_calls = set() if sight.whole else {source.head(place, project) for place in known}
    ranked = [
        each | {"locals": known.get(where(each), [])}
        if where(each) in known or source.head(where(each), project) in open_calls
        else returns.valued(each)
        for each in ranked
        if where(each) not in map(where, first)
    ]
    notes += _other_edits([each for each in ranking.edited if each not in map(where, ranked[:3])], project)
    notes += outside(sight.failures, project) if first and not test else []
    notes += [*_last_queries(sight, test, project), *returns.notes()]
    if ranked and failing:  # or else it was only read from the source
        finding += f" The likeliest line {'before it ' if first or swallowed else ''}is {at(ranked[0])}."
    causes = [*swallowed[:1], *(each for each in ranked if where(each) not in map(where, swallowed[:1]))]
    if not failing:  # the causes are then only read from the source, and the callers were seen
        causes, others = [*causes[:1], *others[:2], *causes[1:]], []
    lead = 3 if first and _only_tells(where(first[0]), project) else 0
    return Digest(finding, [*causes[:lead], *first, *causes[lead:3], *others[:2], *swallowed[1:3], *causes[3:]], notes)


def failing_test(sight: Sight) -> str:
    """The first, if tests were told apart."""
    reported = (each.get("thread") for each in sight.failures if each.get("origin") == "test")
    return next(filter(None, [*reported, *(run.get("test") for run in sight.runs if run.get("failed"))]), "")


def _other_edits(places: list[Place], project: Project) -> list[str]:
    """The sandbox has no `git diff` to show them."""
    shown = "; ".join(f"{file}:{line} `{project.text((file, line)).strip()[:60]}`" for file, line in places)
    return [f"Other edited lines that took part: {shown}"] if places else []


def _last_queries(sight: Sight, test: str, project: Project) -> list[str]:
    """What an ORM made of the code cannot be read from it. A test's own queries only set the scene."""
    pid = next((each.get("pid") for each in sight.failures), None)
    before = (each for each in sight.repeats if each.get("test") == test and (test or pid in (None, each["pid"])))
    asked = ((each["text"], project.own(each["frames"])) for each in before)
    own = [(text, frames[0]) for text, frames in asked if frames and not is_test(frames[0]["file"])]
    told = zip(("The last query", "The one before"), reversed(own), strict=False)
    return [f"{which}, at {at(frame)}: {abridged(text, QUERY_CHARACTERS)}" for which, (text, frame) in told]


def _of_first_kind(sight: Sight) -> tuple[Sight, list[str]]:
    """Less the tests that failed with another type of error than the first, since that mostly has another cause."""
    kinds = {each.get("thread"): each["error"].get("type") for each in sight.failures if each.get("origin") == "test"}
    unlike = [str(test) for test, kind in kinds.items() if kind != next(iter(kinds.values()))]
    failures = [each for each in sight.failures if each.get("thread") not in unlike]
    runs = [run for run in sight.runs if run.get("test") not in unlike]
    swallowed = [each for each in sight.swallowed if each.get("test") not in unlike]
    return replace(sight, failures=failures, runs=runs, swallowed=swallowed), unlike


def _only_tells(place: Place, project: Project) -> bool:
    """A test's line, or one that is there to report a fault, is not the fault."""
    return source.is_in_test(place, project) or bool(re.match(r"\s*((raise|throw|panic)\b|>>> )", project.text(place)))


def _swallowed(sight: Sight, project: Project) -> list[Json]:
    """Those of the failing runs, unless passing runs raise them too, a test expects them, or they are the failure."""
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
            elif not any(_expects(where(at), project) for at in [own[0], *project.own([each.get("reached") or {}])]):
                found.append((key, each))
    return [each for key, each in found if key not in usual]


def _expects(place: Place, project: Project) -> bool:
    """Some projects have their tests among their code."""
    return is_test(place[0]) or source.function_of(place, project).startswith("test_")


def _own(error: Json, project: Project) -> list[Json]:
    return project.own(error.get("frames") or [])


def _caught(swallowed: Json, raised: Json, project: Project) -> str:
    reached = project.own([swallowed.get("reached") or {}])
    caught = f", and caught around {at(reached[0])}" if reached and where(reached[0]) != where(raised) else ""
    times = f" {swallowed['count']} times" if swallowed.get("count", 1) > 1 else ""
    return f"swallowed{times}{caught}: {title(swallowed['error'])}"
