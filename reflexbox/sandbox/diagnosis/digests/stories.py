"""Those that wait, put into words."""

import re
from collections import Counter

from reflexbox.sandbox.diagnosis.digests import at, plural
from reflexbox.sandbox.diagnosis.digests.rings import Waiter
from reflexbox.sandbox.diagnosis.digests.waiters import BLOCKING, BUSY, DEADLOCKED, KEEPING, RESTING
from reflexbox.sandbox.diagnosis.looks.databases import SQLITE
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json

NAMELESS = re.compile(r"runtime\.gopark$|syscall$|___lldb_unnamed")
HEADINGS = {BUSY: "Busy", KEEPING: "No wait is seen", RESTING: "Nothing is busy, or waits for a lock"}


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
