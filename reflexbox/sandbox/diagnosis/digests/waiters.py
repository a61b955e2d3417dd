"""Those that wait: whose work each does, and which matters most."""

import re

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import duties, loops
from reflexbox.sandbox.diagnosis.digests.rings import Owners, Waiter, connect
from reflexbox.sandbox.diagnosis.looks.databases import SQLITE, is_at_a_statement
from reflexbox.sandbox.diagnosis.project import Project, frame_at, where
from reflexbox.sandbox.diagnosis.routes import ANOTHERS, UNKNOWN, Routes
from reflexbox.sandbox.diagnosis.sight import Json, Sight

IDLE = re.compile(
    r"(^|[.:])(run\w*|main|serve\w*|start|execute_from_command_line|join\w*|wait(all)?|gather|then|accept|select|poll"
    r"|Listen\w*|Serve|Run|Accept|Wait|Parallel|block_on|incoming|test_main\w*)$"
)
"""What a program calls in order to wait for its clients, or for its own other parts."""
POLLS = re.compile(r"\bselect\.select\(|\.(e?poll|accept)\(")
"""The same, of a line that calls native code."""
NAPS = re.compile(r"(?i)(sleep|delay|setTimeout)\(")
UNTIL_STOPPED = re.compile(r"\s*while .*(stop|shutdown|running|alive)", re.IGNORECASE)
DEADLOCKED, BLOCKING, BUSY, ORPHANED, WAITING, SLEEPING, BEHIND, UNANSWERED, KEEPING, RESTING = range(10)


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
