"""Who waits where, for what, and for whom."""

import re
from collections import Counter
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis.digests import (
    SUSPECTS,
    Digest,
    at,
    blockers,
    duties,
    fails,
    loops,
    plural,
    stories,
    waiters,
)
from reflexbox.sandbox.diagnosis.digests.causes import (
    LIKELIER,
    LIKELY,
    SEEN,
    STRONG,
    WEAK,
    Cause,
    likeliest,
    scaled,
)
from reflexbox.sandbox.diagnosis.digests.rings import Waiter, cycle_in
from reflexbox.sandbox.diagnosis.digests.skips import Skips
from reflexbox.sandbox.diagnosis.digests.waiters import (
    BLOCKING,
    BUSY,
    DEADLOCKED,
    KEEPING,
    RESTING,
    UNANSWERED,
    rank_of,
)
from reflexbox.sandbox.diagnosis.project import CALLERS, Place, Project, where
from reflexbox.sandbox.diagnosis.sight import Sight

CAUSES = 3
AHEAD = 2
"""Of the causes, how many may come before the line that waits, which is at times the fault itself."""
SCRIPT = re.compile(r"(?!.*(-packages|/node_modules|/pkg/mod)/)(/tmp/|<string>|<stdin>|\[eval\])")
READS = re.compile(r"(?i)\.(read|recv)\w*\(")
"""A loop round such a line is not what keeps it waiting."""
DEATHS = ("uncaught", "task", "rejection")


def digest(sight: Sight, project: Project) -> Digest:
    return blockers.added(_of_waiters(sight, project), sight, project)


def _of_waiters(sight: Sight, project: Project) -> Digest:
    cycle = cycle_in(found := waiters.of(sight, project))
    ranked = _grouped(found, cycle)
    outside = Counter(str(each.get("kind", "thread")) for each in sight.waiters if not project.own(each["frames"]))
    counted = ", ".join(plural(count, kind) for kind, count in outside.items())
    notes = [f"Outside the project's code: {counted}."] if outside else []
    died = [report for report in sight.failures if report.get("origin") in DEATHS]
    notes[:0] = [f"Earlier, outside the project's code, {each}" for each in fails.outside(died, project)]
    deaths = [each for report in died if (each := fails.suspect(report, project, "Died earlier: "))][:2]
    if not ranked:
        nothing = "Nothing that could be seen" if sight.lacks_a_process or sight.unseen else "Nothing"
        return Digest(f"{nothing} is running or waiting in the project's code.", deaths, [*notes, *elsewhere(sight)])
    rank, skips = rank_of(ranked[0][0], cycle), Skips(sight, project)
    suspects = [project.suspect(group[0].own, stories.story(group, project)) for group in ranked[:SUSPECTS]]
    for suspect, group in list(zip(suspects, ranked, strict=False))[1:]:
        suspect["locals"] = [] if rank_of(group[0], cycle) == RESTING or group[0].side < 0 else suspect["locals"]
    causes = [Cause(STRONG, where(each), each["note"]) for each in deaths if rank > BUSY]
    guesses = [
        each if each.weight > STRONG else each._replace(note=f"Guess: {each.note}")
        for each in _causes(ranked, cycle, skips)
    ]
    is_resting = all(each.is_idle or rank_of(each, cycle) >= KEEPING for each in found)
    is_idle = ranked[0][0].is_idle and is_resting and not sight.whole
    is_its_own_cause = ranked[0][0].told.get("queued") or ranked[0][0].waits.get("jammed") or (is_idle and not deaths)
    if BUSY < rank < KEEPING and not is_its_own_cause:  # it only suffers from what another line did
        causes = likeliest([*causes, *guesses])
        lead, early = 0, sum(each.weight > SEEN for each in causes[:AHEAD])
    else:
        causes += guesses
        lead, early = max(1, sum(rank_of(group[0], cycle) == DEADLOCKED for group in ranked)), AHEAD
    active = max(lead + 1, sum(rank_of(group[0], cycle) < KEEPING for group in ranked))
    known = {where(each): each for each in (*deaths, *suspects)}
    named = [each.suspect(project, known.get(each.place)) for each in causes[:CAUSES]]
    suspects[lead:] = [
        *named[:early],
        *suspects[lead : lead + 1],
        *named[early:AHEAD],
        *suspects[lead + 1 : active],
        *named[AHEAD:],
        *suspects[active:],
    ]
    notes += list(_missed(sight, [where(ranked[0][0].own[0]), *(each.place for each in causes)], project))[:1]
    notes += _history(ranked[0][0], found, skips, has_stopped=rank > BUSY)
    if is_idle:
        notes.append(
            "Only workers wait, as they do between jobs. If the app is just idle, give a `command` that hangs."
        )
    if len(ranked) > SUSPECTS:
        notes.append(f"{plural(len(ranked) - SUSPECTS, 'more place')} in the samples.")
    likely = f" The likeliest cause is at {at(named[0])}." if early and not lead and causes[0].weight >= STRONG else ""
    return Digest(stories.finding(ranked[0], rank, cycle) + likely, suspects, notes)


def elsewhere(sight: Sight) -> list[str]:
    """Where they stand in a script that is not the project's, such as a reproduction in /tmp."""
    scripts = ([frame for frame in each["frames"] if SCRIPT.match(frame.get("file") or "")] for each in sight.waiters)
    stacks = (" < ".join(map(at, frames[: CALLERS + 1])) for frames in scripts if frames)
    return [f"Outside the project, one stands at {stack}." for stack in dict.fromkeys(stacks)][:CAUSES]


def _grouped(found: list[Waiter], cycle: list[Waiter]) -> list[list[Waiter]]:
    """By their line. Whoever waits for the first comes next, since it may have had to end that wait."""
    groups: dict[object, list[Waiter]] = {}
    for each in sorted(found, key=lambda each: (rank_of(each, cycle), -each.side)):
        groups.setdefault((where(each.own[0]), rank_of(each, cycle) <= BLOCKING, each.side < 0), []).append(each)
    is_found = any(each.side > 0 and rank_of(each, cycle) < KEEPING for each in found)

    def urgency(group: list[Waiter]) -> tuple[int, ...]:
        """One that serves a request goes before the many that earlier requests have left behind."""
        first, rank = group[0], rank_of(group[0], cycle)
        is_dire = rank <= BUSY and not (first.side < 0 and is_found)
        side = -2 if is_dire else -first.side if rank < KEEPING else 2
        return (
            side,
            first.is_idle and is_found,
            rank,
            -first.blocked,
            first.is_idle,
            not first.told.get("serves"),
            -len(group),
        )

    ranked = sorted(groups.values(), key=urgency)
    first = set(ranked[0]) if ranked else set()
    ranked[1:] = sorted(ranked[1:], key=lambda group: group[0] not in cycle and first.isdisjoint(group[0].awaited))
    return ranked


def _missed(sight: Sight, named: list[Place], project: Project) -> Iterator[str]:
    for each in sight.missed:
        if (place := project.place(each)) and place in named and each["event"] in project.text(place):
            yield f"{place[0]}:{place[1]} listened for `{each['event']}` only after its {each['of']} had emitted that."


def _history(first: Waiter, everyone: list[Waiter], skips: Skips, *, has_stopped: bool) -> Iterator[str]:
    if (loop := loops.endless(first.own, skips)) and (turning := loops.turning(loop, skips)):
        lines = skips.history.spans(loop[0], (line for _, line in turning))
        called = skips.history.by_function(loops.beyond(loop, first.own, skips))
        yield f"The loop at {loop[0]}:{loop[1]} keeps going through {'lines' if turning[1:] else 'line'} {lines}."
        yield from [f"Also still running: {called}."] if called else ()
    yield from skips.history.last({where(frame) for each in everyone for frame in each.own}) if has_stopped else ()


def _causes(ranked: list[list[Waiter]], cycle: list[Waiter], skips: Skips) -> list[Cause]:
    """Of the first that waits, and for a little less of the next few, since any of them may be the one that matters."""
    first, found = ranked[0][0], list[Cause]()
    for index, (waiter, *_) in enumerate(ranked[:4]):
        rank = rank_of(waiter, cycle)
        is_apart = waiter.side < 0 <= first.side or (waiter.side < first.side and not first.waits)
        may_matter = rank == DEADLOCKED or (rank_of(first, cycle) > BUSY and rank < KEEPING)
        if waiter is first or (may_matter and not is_apart):
            others = [where(frame) for group in ranked[:SUSPECTS] if group[0] is not waiter for frame in group[0].own]
            is_aside = index and (rank == UNANSWERED or waiter.is_idle)
            share = 0.95**index * (0.75 if is_aside else 1)
            found += scaled(_causes_of(waiter, rank, others, skips, is_first=not index), share)
    sifted = likeliest(skips.history.sifted(found))
    return [each for each in sifted if each.place != where(first.own[0]) and each.weight >= WEAK * 0.8]


def _causes_of(waiter: Waiter, rank: int, others: list[Place], skips: Skips, *, is_first: bool) -> Iterator[Cause]:
    """Other lines than the one that waits: where a lock was taken, and what was meant to end the wait."""
    own, project, kind = waiter.own, skips.project, waiter.told.get("kind")
    due = duties.Duties(own, others, skips)
    if rank == BUSY:
        yield from loops.causes(own, skips)
        return
    yield from duties.of_stack(own, waiter.holds, project)
    if rank in (DEADLOCKED, BLOCKING):
        if waiter.awaited == [waiter] and own[2:]:
            yield Cause(LIKELIER, where(own[1]), "asks for what its caller holds")
        if waiter.holds and (place := project.place(waiter.holds[0])):
            yield Cause(LIKELY, place, f"{waiter.title} took `{waiter.holds[0]['name']}` here")
        yield from () if waiter.waits.get("lock") else scaled(due.of_wait(waiter.waits), 0.9)
    elif kind == "request":
        yield from due.of_request()
        yield from due.of_callees(duties.CALL_BACK)
    elif not (waiter.awaited or waiter.needed):
        waits = list(due.of_wait(waiter.waits))
        yield from waits
        is_known = waits or waiter.waits or READS.search(project.text(where(own[0])))
        is_blind = is_first and not (is_known or skips.history.knows(where(own[0])))
        is_polling = is_blind or re.search(r"(?i)sleep|timeout|delay", project.text(where(own[0])))
        is_turning = loops.endless(own, skips)
        yield from loops.causes(own, skips) if is_polling or is_turning else ()
        yield from due.of_callees(duties.CALL_BACK) if kind == "await" else ()
