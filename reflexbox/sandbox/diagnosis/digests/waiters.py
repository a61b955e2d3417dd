"""Those that wait: which matters most, and how each is put into words."""

import re
from collections import Counter

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import at, duties, loops, plural
from reflexbox.sandbox.diagnosis.digests.rings import Owners, Waiter, connect
from reflexbox.sandbox.diagnosis.looks.databases import SQLITE, is_at_a_statement
from reflexbox.sandbox.diagnosis.project import Project, frame_at, where
from reflexbox.sandbox.diagnosis.routes import ANOTHERS, UNKNOWN, Routes
from reflexbox.sandbox.diagnosis.sight import Json, Sight

IDLE = re.compile(
    r"(^|[.:])(run\w*|main|serve\w*|start|execute_from_command_line|join\w*|wait(all)?|gather|then|accept|select|poll"
    r"|Listen\w*|Serve|Run|Accept|Wait|block_on|incoming|test_main\w*)$"
)
"""What a program calls in order to wait for its clients, or for its own other parts."""
POLLS = re.compile(r"\bselect\.select\(|\.(e?poll|accept)\(")
"""The same, of a line that calls native code."""
NAMELESS = re.compile(r"runtime\.gopark$|syscall$|___lldb_unnamed")
NAPS = re.compile(r"(?i)(sleep|delay|setTimeout)\(")
UNTIL_STOPPED = re.compile(r"\s*while .*(stop|shutdown|running|alive)", re.IGNORECASE)
DEADLOCKED, BLOCKING, BUSY, ORPHANED, WAITING, SLEEPING, BEHIND, UNANSWERED, KEEPING, RESTING = range(10)
HEADINGS = {BUSY: "Busy", KEEPING: "No wait is seen", RESTING: "Nothing is busy, or waits for a lock"}


def of(sight: Sight, project: Project) -> list[Waiter]:
    """Those in the project's code."""
    routes = Routes(sight.asked, project)
    stacks = ((told, project.own(told["frames"]) or _handler(told, routes, project)) for told in sight.waiters)
    waiters = [Waiter(told, own) for told, own in stacks if own]
    for each in waiters:
        if each.told.get("busy"):
            each.own[0] = loops.past_the_head(each.own[0], project)
        each.is_idle = _is_idle(each, project)
        if not each.own[0]["calls"] and POLLS.search(project.text(where(each.own[0]))):
            each.told = each.told | {"idle": 1}
    _connect(waiters)
    _behind_a_statement(waiters, project)
    if sight.asked:
        _take_sides(waiters, routes, project)
    return waiters


def _handler(told: Json, routes: Routes, project: Project) -> list[Json]:
    """Of an unanswered request of Node's, where the framework does not tell."""
    is_asked = told.get("kind") == "request" and routes.of_path(told.get("request")) > UNKNOWN
    return project.own(list(map(frame_at, routes.handlers()[:1]))) if is_asked else []


def _behind_a_statement(waiters: list[Waiter], project: Project) -> None:
    """A thread that is at work in a statement is taken to have SQLite's lock."""
    running = [each for each in waiters if each.told.get("busy") and is_at_a_statement(each.told, project)]
    behind = [each for each in waiters if each.waits.get("type") == SQLITE and each not in running]
    if running and behind:
        holder = running[0]
        holder.blocked += len(behind)
        holder.told = holder.told | {"holds": [{"name": SQLITE}, *holder.holds]}
        for each in behind:
            each.awaited = [holder]


def _take_sides(waiters: list[Waiter], routes: Routes, project: Project) -> None:
    """Whoever a request waits for works for it. An unanswered request of Node's tells less than any of its awaits."""
    sides = routes.sides([each.own for each in waiters], [each.told.get("request") for each in waiters])
    for each, side in zip(waiters, sides, strict=True):
        if each.told.get("on_loop"):
            side = 1
        elif side == UNKNOWN and _is_periodic(each, project):
            side = ANOTHERS
        each.side = min(side, UNKNOWN) if each.told.get("kind") == "request" else side
    asked = [each for each in waiters if each.side > 0]
    for each in asked:
        for other in (other for other in (*each.awaited, *each.needed) if other.side <= 0):
            other.side = 1
            asked.append(other)


def _is_periodic(waiter: Waiter, project: Project) -> bool:
    """It naps in an endless loop that nothing of the project's has called, or waits for."""
    here = where(waiter.own[0])
    if waiter.own[1:] or not NAPS.search(project.text(here)):
        return False
    scopes = source.scopes(here, project)
    is_endless = any(loops.ENDLESS.match(project.text(each)) for each in scopes)
    return is_endless and not any(source.EXIT.search(text) for _, text in project.body(scopes[0]))


def _is_idle(waiter: Waiter, project: Project) -> bool:
    """A worker that waits for its next job, or naps until it is told to stop, is most often doing as it should."""
    own, text = waiter.own, project.text(where(waiter.own[0]))
    if waiter.is_main:
        return False
    takes = waiter.waits.get("method") in ("get", "receive") or re.search(r"\bselect\b|\.recv\(\)", text)
    if takes and len(own) <= 2 and (loops.around(own[:1], project) or text.lstrip().startswith("for")):
        return True
    tests = [project.text(each) for frame in own[-2:] for each in source.scopes(where(frame), project)[:-1]]
    rests = "sleep(" in text or (len(own) == 1 and waiter.waits.get("method") == "wait")
    return rests and any(map(UNTIL_STOPPED.match, tests))


def _connect(waiters: list[Waiter]) -> None:
    connect(waiters, owners := Owners(waiters))
    for each in waiters:
        for thread, _ in owners.of(each, each.told.get("loop")):
            if thread.waits.get("lock"):
                each.awaited, each.told = [thread], each.told | {"waits": {"type": "its event loop"}}
            elif IDLE.search(thread.own[0]["calls"]):  # it is between two steps of its tasks
                thread.told = thread.told | {"busy": 0}


def rank_of(waiter: Waiter, cycle: list[Waiter]) -> int:
    if waiter in cycle:
        return DEADLOCKED
    if waiter.awaited:
        return BEHIND
    if waiter.blocked and not waiter.is_idle:
        return BLOCKING
    if waiter.told.get("busy"):
        return BUSY
    if waiter.waits.get("lock") or waiter.waits.get("jammed") or "not yet started" in waiter.waits.get("type", ""):
        return ORPHANED
    if waiter.told.get("keeps"):
        return KEEPING
    if duties.TICKS.search(waiter.waits.get("name") or ""):
        return RESTING
    if waiter.waits:
        return BEHIND if waiter.waits.get("type") == "WaitGroup" else WAITING
    if waiter.told.get("kind") == "request":
        return UNANSWERED
    is_resting = (IDLE.search(waiter.own[0]["calls"]) and waiter.side <= 0) or waiter.told.get("idle")
    return RESTING if is_resting else SLEEPING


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
    deeper = f" > {inner}" if called and inner != called and not NAMELESS.match(inner or "") else ""
    state = f" ({waiter.told['state']})" if waiter.told.get("state") else ""
    if waiter.told.get("on_loop"):
        state += ", which blocks the event loop"
    return f"waits{f' in {called}' if called else ''}{deeper}{state}"


def _titles(group: list[Waiter]) -> str:
    return group[0].title + (f" (and {len(group) - 1} alike)" if group[1:] else "")


def _has(held: Json) -> str:
    return f"{'has yet to release' if held.get('given') else 'holds'} `{held['name']}`"


def _tie(waiter: Waiter, awaited: Waiter) -> str:
    kind = waiter.waits.get("type", "")
    if waiter.waits.get("queues") or kind == SQLITE or "not yet started" in kind:
        return "behind"
    if waiter.waits.get("lock"):
        return "held by"
    return "and so for" if awaited in waiter.needed else "which is"


def story(group: list[Waiter], project: Project) -> str:
    first = group[0]
    parts = [f"{_titles(group)} {_doing(first)}{', for other work' if first.side < 0 else ''}"]
    if other := next(iter(first.awaited), None):
        process = f" of process {other.told['pid']}" if other.told["pid"] != first.told["pid"] else ""
        whom = "itself" if other is first else f"{other.title}{process} at {at(other.own[0])}"
        parts.append(f"{_tie(first, other)} {whom}")
    elif first.waits.get("lock"):
        parts.append("which no live thread or task is seen to hold")
    if queued := first.told.get("queued"):
        parts.append(f"{plural(queued, 'job')} of its pool cannot start, since no worker is free")
    if others := {at(each.own[1]) for each in group if each.own[1:]} - set(map(at, first.own[1:2])):
        parts.append(f"others came from {', '.join(sorted(others)[:3])}")
    for held in first.holds[:3]:
        place = project.place(held)
        parts.append(_has(held) + (f" since {place[0]}:{place[1]}" if place else ""))
    return "; ".join(parts)


def finding(group: list[Waiter], rank: int, cycle: list[Waiter]) -> str:
    first = group[0]
    here = f"{_titles(group)} {_doing(first)} at {at(first.own[0])}"
    if rank == DEADLOCKED:
        links = [link + (f", in each of {n}" if n > 1 else "") for link, n in Counter(map(_link, cycle)).items()]
        until = ", until a timeout" if any(each.waits.get("timed") for each in cycle) else ""
        return f"Deadlock{until}: {'; '.join(links[:4])}."
    if rank == BLOCKING:
        return f"Blocked: {here}, while it {_has(first.holds[0])}, which {first.blocked} more wait for."
    return f"{HEADINGS.get(rank, 'Waiting')}: {here}."


def _link(waiter: Waiter) -> str:
    held = ", ".join(f"`{each['name']}`" for each in waiter.holds[:2])
    name = waiter.own[0].get("function") or waiter.title
    return f"{name} {f'holds {held} and ' if held else ''}waits for {_wanted(waiter).partition(' (')[0]}"
