"""Who waits where, for what, and for whom."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from reflexbox.sandbox.diagnosis.digests import SUSPECTS, Digest, at, duties, fails, loops, plural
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
from reflexbox.sandbox.diagnosis.digests.skips import Skips
from reflexbox.sandbox.diagnosis.project import Place, Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

IDLE = re.compile(
    r"(^|[.:])(run\w*|main|serve\w*|start|execute_from_command_line|join\w*|wait(all)?|gather|then|accept|select|poll"
    r"|Listen\w*|Serve|Run|Accept|Wait|block_on|incoming|test_main\w*)$"
)
"""What a program calls in order to wait for its clients, or for its own other parts."""
DEADLOCKED, BLOCKING, BUSY, ORPHANED, WAITING, SLEEPING, BEHIND, UNANSWERED, KEEPING, RESTING = range(10)
CAUSES = 3
AHEAD = 2
"""Of the causes, how many may come before the line that waits, which is at times the fault itself."""
DEATHS = ("uncaught", "task", "rejection")
HEADINGS = {BUSY: "Busy", KEEPING: "Nothing waits", RESTING: "Nothing is busy, or waits for a lock"}


@dataclass(eq=False)
class Waiter:
    told: Json
    own: list[Json]
    awaited: list["Waiter"] = field(default_factory=list)
    """Those that hold what it waits for, or are it."""
    blocked: int = 0
    """How many wait for a lock that it holds."""
    is_idle: bool = False

    @property
    def waits(self) -> Json:
        return self.told.get("waits") or {}

    @property
    def holds(self) -> list[Json]:
        return self.told.get("holds") or []

    @property
    def title(self) -> str:
        return " ".join(
            filter(None, [self.told.get("kind", "thread"), str(self.told.get("name") or "").partition(" (")[0][:40]])
        )


def digest(sight: Sight, project: Project) -> Digest:
    found = _of_waiters(sight, project)
    if not sight.locks:
        return found
    waiting, last, state = (" ".join(sight.locks[0].get(name, "").split()) for name in ("waiting", "last", "state"))
    held = f"a connection that is {state} after `{last[:150]}`"
    start = re.split(r"\$\d|\d|'", last)[0].strip()[:60]  # up to its first value
    sources = project.search(re.escape(start), []) if len(start) > 10 else []
    takers = [
        project.suspect([each], "runs the last statement of the transaction that holds the lock") for each in sources
    ]
    finding = f"Database lock: `{waiting[:150]}` waits for {held}. {found.finding}"
    return Digest(finding, [*found.suspects[:1], *takers[:2], *found.suspects[1:]], found.notes)


def _of_waiters(sight: Sight, project: Project) -> Digest:
    everyone = [Waiter(told, project.own(told["frames"])) for told in sight.waiters]
    waiters = [each for each in everyone if each.own]
    for each in waiters:
        if each.told.get("busy"):
            each.own[0] = loops.past_the_head(each.own[0], project)
        each.is_idle = _is_idle(each, project)
    _connect(waiters)
    cycle = _cycle(waiters)
    groups: dict[object, list[Waiter]] = {}
    for each in sorted(waiters, key=lambda each: _rank(each, cycle)):
        groups.setdefault((where(each.own[0]), _rank(each, cycle) <= BLOCKING), []).append(each)
    ranked = sorted(
        groups.values(),
        key=lambda group: (_rank(group[0], cycle), -group[0].blocked, group[0].is_idle, -len(group)),
    )
    outside = Counter(str(each.told.get("kind", "thread")) for each in everyone if not each.own)
    notes = (
        [f"Outside the project's code: {', '.join(plural(n, kind) for kind, n in outside.items())}."] if outside else []
    )
    died = (report for report in sight.failures if report.get("origin") in DEATHS)
    deaths = [found for report in died if (found := fails.suspect(report, project, "Died earlier: "))][:2]
    if not ranked:
        return Digest("Nothing is running or waiting in the project's code.", deaths, notes)
    rank = _rank(ranked[0][0], cycle)
    suspects = [project.suspect(group[0].own, _story(group, project)) for group in ranked[:SUSPECTS]]
    for suspect, group in list(zip(suspects, ranked, strict=False))[1:]:
        suspect["locals"] = [] if _rank(group[0], cycle) == RESTING else suspect["locals"]
    causes = _causes(ranked, cycle, skips := Skips(sight, project))
    if (loop := loops.around(ranked[0][0].own, project)) and (turning := loops.turning(loop, skips)):
        lines = skips.history.spans(loop[0], (line for _, line in turning))
        notes.append(f"The loop at {loop[0]}:{loop[1]} keeps going through lines {lines}.")
    notes += skips.history.last({where(frame) for each in waiters for frame in each.own}) if rank > BUSY else []
    if BUSY < rank < KEEPING:  # it only suffers from what another line did
        causes = likeliest([*(Cause(STRONG, where(each), each["note"]) for each in deaths), *causes])
        lead, early = 0, sum(each.weight > SEEN for each in causes[:AHEAD])
    else:
        causes = [*(Cause(STRONG, where(each), each["note"]) for each in deaths if rank > BUSY), *causes]
        lead, early = max(1, sum(_rank(group[0], cycle) == DEADLOCKED for group in ranked)), CAUSES
    known = {where(each): each for each in (*deaths, *suspects)}
    named = [each.suspect(project, known.get(each.place)) for each in causes[: CAUSES + 1]]
    suspects[lead : lead + 1] = [*named[:early], *suspects[lead : lead + 1], *named[early:]]
    if len(ranked) > SUSPECTS:
        notes.append(f"{plural(len(ranked) - SUSPECTS, 'more place')} in the samples.")
    likely = f" The likeliest cause is at {at(named[0])}." if early and not lead and causes[0].weight >= STRONG else ""
    return Digest(_finding(ranked[0], rank, cycle) + likely, suspects, notes)


def _is_idle(waiter: Waiter, project: Project) -> bool:
    """A worker that waits for its next job is most often doing as it should."""
    text = project.text(where(waiter.own[0]))
    takes = waiter.waits.get("method") in ("get", "receive") or re.search(r"\bselect\b|\.recv\(\)", text)
    is_worker = len(waiter.own) <= 2 and not waiter.own[-1].get("function", "").endswith(("main", "<module>"))
    return bool(takes and is_worker and (loops.around(waiter.own[:1], project) or text.lstrip().startswith("for")))


def _connect(waiters: list[Waiter]) -> None:
    owners: dict[object, list[tuple[Waiter, Json]]] = {}
    for each in waiters:
        for held in [*each.holds, *({"key": key} for key in each.told.get("is") or ())]:
            owners.setdefault((each.told["pid"], held["key"]), []).append((each, held))
    for each in waiters:
        found = [pair for pair in owners.get((each.told["pid"], each.waits.get("key")), [])[:20] if _fits(each, *pair)]
        each.awaited = [other for other, _ in found if other is not each] or [other for other, _ in found]
        for other in each.awaited:
            other.blocked += bool(each.waits.get("lock")) and other is not each
    for each in waiters:
        for thread, _ in owners.get((each.told["pid"], each.told.get("loop")), []):
            if thread.waits.get("lock"):
                each.awaited, each.told = [thread], each.told | {"waits": {"type": "its event loop"}}
            elif IDLE.search(thread.own[0]["calls"]):  # it is between two steps of its tasks
                thread.told = thread.told | {"busy": 0}


def _fits(waiter: Waiter, holder: Waiter, held: Json) -> bool:
    """Locks that are known only by name differ when their types do. Readers do not keep each other out."""
    kinds = {waiter.waits.get("owner"), held.get("owner")} - {None}
    return len(kinds) < 2 and not (waiter.waits.get("shared") and held.get("shared") and holder is not waiter)


def _cycle(waiters: list[Waiter]) -> list[Waiter]:
    """One ring of those that wait only for each other. Whoever waits for one that can move is not in it."""
    stuck = {each for each in waiters if each.awaited and not each.told.get("busy")}
    behind: dict[Waiter, list[Waiter]] = {}
    for each in stuck:
        for other in each.awaited:
            behind.setdefault(other, []).append(each)
    free = [each for each in waiters if each not in stuck]
    while free:
        freed = stuck.intersection(behind.get(free.pop(), ()))
        stuck -= freed
        free += freed
    path: dict[Waiter, int] = {}
    current = next((each for each in waiters if each in stuck), None)
    while current and current not in path:
        path[current] = len(path)
        current = current.awaited[0]
    return list(path)[path[current] :] if current else []


def _rank(waiter: Waiter, cycle: list[Waiter]) -> int:
    if waiter in cycle:
        return DEADLOCKED
    if waiter.awaited:
        return BEHIND
    if waiter.blocked and not waiter.is_idle:
        return BLOCKING
    if waiter.told.get("busy"):
        return BUSY
    if waiter.waits.get("lock") or "not yet started" in waiter.waits.get("type", ""):
        return ORPHANED
    if waiter.told.get("keeps"):
        return KEEPING
    if duties.TICKS.search(waiter.waits.get("name") or ""):
        return RESTING
    if waiter.waits:
        return BEHIND if waiter.waits.get("type") == "WaitGroup" else WAITING
    if waiter.told.get("kind") == "request":
        return UNANSWERED
    return RESTING if IDLE.search(waiter.own[0]["calls"]) or waiter.told.get("idle") else SLEEPING


def _wanted(waiter: Waiter) -> str:
    name, kind = waiter.waits.get("name"), waiter.waits.get("type")
    return f"`{name}`{f' ({kind})' if kind else ''}" if name else str(kind)


def _doing(waiter: Waiter) -> str:
    if waiter.told.get("busy"):
        return ", ".join(filter(None, ["is computing", waiter.told.get("state")]))
    if waiter.told.get("keeps"):
        return "keeps the process alive"
    if waiter.waits:
        return f"waits for {_wanted(waiter)}"
    inner, called = waiter.told["frames"][0].get("function"), waiter.own[0]["calls"]
    deeper = f" > {inner}" if called and inner not in (called, "runtime.gopark", "syscall") else ""
    state = f" ({waiter.told['state']})" if waiter.told.get("state") else ""
    return f"waits{f' in {called}' if called else ''}{deeper}{state}"


def _titles(group: list[Waiter]) -> str:
    return group[0].title + (f" (and {len(group) - 1} alike)" if group[1:] else "")


def _story(group: list[Waiter], project: Project) -> str:
    first = group[0]
    parts = [f"{_titles(group)} {_doing(first)}"]
    if other := next(iter(first.awaited), None):
        whom = "itself" if other is first else f"{other.title} at {at(other.own[0])}"
        parts.append(f"held by {whom}" if first.waits.get("lock") else f"which is {whom}")
    elif first.waits.get("lock"):
        parts.append("which no live thread or task is seen to hold")
    for held in first.holds[:3]:
        place = project.place(held)
        parts.append(f"holds `{held['name']}`" + (f" since {place[0]}:{place[1]}" if place else ""))
    return "; ".join(parts)


def _causes(ranked: list[list[Waiter]], cycle: list[Waiter], skips: Skips) -> list[Cause]:
    """Of the first that waits, and for a little less of the next few, since any of them may be the one that matters."""
    first, found = ranked[0][0], list[Cause]()
    for index, (waiter, *_) in enumerate(ranked[:4]):
        rank = _rank(waiter, cycle)
        if waiter is first or rank == DEADLOCKED or (_rank(first, cycle) > BUSY and rank < KEEPING):
            others = [where(frame) for group in ranked[:SUSPECTS] if group[0] is not waiter for frame in group[0].own]
            is_aside = index and (rank == UNANSWERED or waiter.is_idle)
            share = 0.95**index * (0.75 if is_aside else 1)
            found += scaled(_causes_of(waiter, rank, others, skips), share)
    sifted = likeliest(skips.history.sifted(found))
    return [each for each in sifted if each.place != where(first.own[0]) and each.weight >= WEAK * 0.8]


def _causes_of(waiter: Waiter, rank: int, others: list[Place], skips: Skips) -> Iterator[Cause]:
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
        for held in waiter.holds[:1]:
            yield from (
                Cause(LIKELY, place, f"{waiter.title} took `{held['name']}` here")
                for place in [project.place(held)]
                if place
            )
        yield from () if waiter.waits.get("lock") else scaled(due.of_wait(waiter.waits), 0.9)
    elif kind == "request":
        yield from due.of_request()
        yield from due.of_callees(duties.CALL_BACK)
    elif not waiter.awaited:
        waits = list(due.of_wait(waiter.waits))
        yield from waits
        is_polling = not waits or re.search(r"(?i)sleep|timeout|delay", project.text(where(own[0])))
        is_turning = loops.around(own, project) in skips.history.ran
        yield from loops.causes(own, skips) if is_polling or is_turning else ()
        yield from due.of_callees(duties.CALL_BACK) if kind == "await" else ()


def _finding(group: list[Waiter], rank: int, cycle: list[Waiter]) -> str:
    first = group[0]
    here = f"{_titles(group)} {_doing(first)} at {at(first.own[0])}"
    if rank == DEADLOCKED:
        links = [link + (f", in each of {n}" if n > 1 else "") for link, n in Counter(map(_link, cycle)).items()]
        return f"Deadlock: {'; '.join(links[:4])}."
    if rank == BLOCKING:
        return f"Blocked: {here}, while it holds `{first.holds[0]['name']}`, which {first.blocked} more wait for."
    return f"{HEADINGS.get(rank, 'Waiting')}: {here}."


def _link(waiter: Waiter) -> str:
    held = ", ".join(f"`{each['name']}`" for each in waiter.holds[:2])
    name = waiter.own[0].get("function") or waiter.title
    return f"{name} {f'holds {held} and ' if held else ''}waits for {_wanted(waiter).partition(' (')[0]}"
