"""Go, through Delve: its goroutines once or many times, and the runtime's own heap profile."""

import asyncio
import math
import re
import struct
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any, BinaryIO

import psutil

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.looks import delve as api
from reflexbox.sandbox.diagnosis.looks.delve import Delve
from reflexbox.sandbox.diagnosis.looks.gocounters import Counters
from reflexbox.sandbox.diagnosis.looks.gocover import modules
from reflexbox.sandbox.diagnosis.looks.goroutines import as_waiter, synced_in, unseen
from reflexbox.sandbox.diagnosis.project import Project, frame_at, where
from reflexbox.sandbox.diagnosis.sight import Json

MOST_STACKS, WITH_LOCALS, WITH_ADDRESSES = 1000, 40, 100
FEW_STACKS, MANY_STACKS = 3, 20
"""Of the goroutines at one place, for `slow` and for `growing`."""
LEAST_LEFT = 5
TICK_SECONDS = 0.02
LEAST_TICKS = 5
LOOK_SECONDS = 0.3
RUNNING = (1, 2)
"""The runtime's numbers for runnable and running."""
COLLECTING = ("runtime.mallocgc", "runtime.gcAssistAlloc", "runtime.gcStart")
"""A wait for the collector is a cost of computing."""
STEADY = 1.2
SETTINGS = {"runtime.MemProfileRate": 4096, "runtime.forcegcperiod": 200_000_000}
"""A sample for each 4 kB, and a collection five times a second, since only that publishes the samples."""
LAST_COLLECTION = "runtime.memstats.last_gc_nanotime"
"""While it is 0, time never sets off a collection."""
SIZES_ONLY = {"FollowPointers": True, "MaxVariableRecurse": 3, "MaxStructFields": -1}
COLLECTIONS = (21, 23)
"""The kinds of a map and a slice."""
OLDEST = 2
"""`main`, and the test that it has started."""
STACK_BYTES = 4096
PLAIN = re.compile(r"-?\d|(true|false|nil)$")


async def stuck(delve: Delve, project: Project, over: asyncio.Event, found: Json) -> None:
    await (counters := Counters(found["pid"], project)).find(delve)
    if earlier := counters.times():
        await delve.run_for(LOOK_SECONDS)
    goroutines = await delve.goroutines()
    found["waiters"] = await waiters(delve, goroutines, project)
    found["trail"] = [frame_at(place) | {"ago": 0} for place in counters.times() - earlier]
    found["runs"] = counters.runs(counters.times(each["frames"] for each in found["waiters"]))
    found["unseen"] = [f"Goroutines past the first {MOST_STACKS}."] if len(goroutines) > MOST_STACKS else []
    found["unseen"] += unseen(found["waiters"][:WITH_ADDRESSES], project)


async def waiters(delve: Delve, goroutines: list[Json], project: Project) -> list[Json]:
    seen, found = Counter[int](), list[Json]()
    for each in goroutines:  # one of each place comes before the second of any
        seen[each["userCurrentLoc"]["pc"]] += 1
        each["turn"] = seen[each["userCurrentLoc"]["pc"]]
    for each in sorted(goroutines, key=lambda each: each["turn"])[:MOST_STACKS]:
        state = "running" if each["status"] in RUNNING else ""
        frames = await delve.stack(project, int(each["turn"] == 1 and len(found) < WITH_LOCALS), each["id"])
        for frame in (each for each in frames if "locals" in each):
            frame["locals"] = [one for one in frame["locals"] if not _may_be_freed(one, frame, project)]
        if len(found) < WITH_ADDRESSES:
            await _add_addresses(delve, each["id"], frames, project)
        found.append(as_waiter({"name": str(each["id"]), "state": state, "frames": frames}, project))
    return found


async def _add_addresses(delve: Delve, goroutine: int, frames: list[Json], project: Project) -> None:
    """An optimised frame's variables may be stale."""
    for depth, frame in enumerate(frames):
        if (place := project.place(frame)) and not frame.get("optimised"):
            scope, names = {"GoroutineID": goroutine, "Frame": depth}, synced_in(frame_at(place), project)
            frame["addresses"] = {name: await delve.address(scope, name) for name in names}


def _may_be_freed(variable: Json, frame: Json, project: Project) -> bool:
    """Go collects what a variable points to after its last use, and a long wait gives it the time."""
    if PLAIN.match(variable["value"]) or "." in variable["name"] or not (place := project.place(frame)):
        return False
    *loops, function = source.scopes(place, project)
    start, named = loops[-1][1] if loops else place[1], re.compile(rf"\b{variable['name']}\b").search
    lines = project.body(function)
    return not any(named(text) for line, text in lines if line >= start or text.lstrip().startswith("defer"))


async def _awaits_a_client(delve: Delve, goroutine: Json, frames: list[Json], pid: int) -> bool:
    """Whether it reads from a connection that the program has accepted."""
    with suppress(Problem, psutil.Error):
        for depth in (depth for depth, each in enumerate(frames) if each["function"] == "poll.runtime_pollWait"):
            asked = await delve.ask("Eval", Scope={"GoroutineID": goroutine["id"], "Frame": depth}, Expr="pd.fd")
            sockets = psutil.Process(pid).net_connections("tcp")
            ports = {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
            is_accepted = any(
                str(each.fd) == asked["Variable"]["value"] and each.laddr.port in ports for each in sockets
            )
            return is_accepted and any(each["function"].endswith(").Read") for each in frames[depth:])
    return False


def _place(goroutine: Json) -> tuple[int, int]:
    return goroutine["userCurrentLoc"]["pc"], goroutine["startLoc"]["pc"]


async def _told_apart(
    delve: Delve, group: list[Json], most: int, project: Project
) -> list[tuple[Json, list[Json], int]]:
    """Those at one place in a library may have come from many lines. For each line: one, its stack, and how many."""
    is_own = project.place(api.frame(group[0]["userCurrentLoc"]))
    chosen, lines = group[:1] if is_own else group[:: -(len(group) // -most)], dict[object, list[Any]]()
    for each in chosen:
        frames = await delve.frames(each)
        lines.setdefault(tuple(map(where, project.own(frames)[:1])), [each, frames, 0])[2] += 1
    return [(each, frames, len(group) * count // len(chosen)) for each, frames, count in lines.values()]


def _is_the_runtimes(goroutine: Json) -> bool:
    return bool(re.match(r"runtime\.(?!main)", api.frame(goroutine["startLoc"])["function"]))


async def slow(delve: Delve, project: Project, over: asyncio.Event, found: Json) -> None:
    """Halts it some twenty times a second, or less if that takes long. Goroutines that wait at one place count once."""
    first = await delve.goroutines()
    await delve.frames(first[0])  # Delve's first stack takes it long
    still = {each["id"]: _place(each) for each in first} if found.pop("was running") else {}
    idle: dict[str, bool] = {}
    found["samples"], halted, due = [], 0.0, LEAST_TICKS
    while (due > 0 or not over.is_set()) and await delve.run_for(ran := max(TICK_SECONDS, min(3 * halted, 0.5))):
        began, due = time.monotonic(), due - 1
        groups: dict[object, list[Json]] = {}
        for each in await delve.goroutines():
            if still.get(each["id"]) != _place(each):
                still.pop(each["id"], None)
            if not _is_the_runtimes(each):
                key = each["id"] if each["status"] == 2 else (_place(each), each["id"] in still)
                groups.setdefault(key, []).append(each)
        stacks = [
            (each, frames)
            for group in list(groups.values())[:50]
            for each, frames, _ in await _told_apart(delve, group, FEW_STACKS, project)
        ]
        for each, frames in (pair for pair in stacks if str(pair[1]) not in idle):
            idle[str(frames)] = await _awaits_a_client(delve, each, frames, found["pid"])
        halted = time.monotonic() - began  # in which a sleep or a query goes on
        for each, frames in stacks:
            computes = each["status"] in RUNNING or any(one["function"] in COLLECTING for one in frames)
            spent = {"cpu": ran * 1e6} if computes else {"wait": (ran + halted) * 1e6}
            found["samples"].append(spent | {"frames": frames, "still": each["id"] in still or idle[str(frames)]})


async def growing(delve: Delve, project: Project, over: asyncio.Event, found: Json) -> None:
    """It looks again and again, since the process may end before it is asked to."""
    buckets = (await delve.value("runtime.mbuckets"))["addr"]
    counters = Counters(found["pid"], project)
    names = f"^(main\\.|{'|'.join(map(re.escape, modules(project.root))) or 'main/'})"
    usual = {name: (await delve.value(name))["value"].partition(" ")[0] for name in SETTINGS}
    sizes, waiting = await _sizes(delve, names), Counter(map(_place, await delve.goroutines()))
    with open(f"/proc/{found['pid']}/mem", "rb", buffering=0) as memory:
        profile = Profile(delve, memory, buckets)
        last_looks = 3
        try:
            for name, value in SETTINGS.items():
                await delve.ask("Set", Scope=api.ANYWHERE, Symbol=name, Value=str(value))
            if not int((await delve.value(LAST_COLLECTION))["value"].partition(" ")[0]):
                await delve.ask("Set", Scope=api.ANYWHERE, Symbol=LAST_COLLECTION, Value="1")
            while last_looks and await delve.run_for(LOOK_SECONDS):
                last_looks -= over.is_set()
                left = await _left_waiting(delve, waiting, project)
                found["sites"] = [*await profile.sites(), *left]
                await counters.find(delve)
                stacks = (each["frames"] for each in left for _ in range(each["count"]))
                found["runs"] = counters.runs(counters.times(stacks))
                found["keepers"] = [
                    {"chain": chain, "type": kind, "count": more, "bytes": 0}
                    for (chain, kind), size in (await _sizes(delve, names)).items()
                    if (more := size - sizes.get((chain, kind), 0)) > 0
                ]
        finally:
            for name, was in usual.items():
                with suppress(Problem):
                    await delve.ask("Set", Scope=api.ANYWHERE, Symbol=name, Value=was)


async def _left_waiting(delve: Delve, before: Counter[tuple[int, int]], project: Project) -> list[Json]:
    """Less the tests that wait for their turn."""
    goroutines = sorted((each for each in await delve.goroutines() if not _is_the_runtimes(each)), key=itemgetter("id"))
    left = []
    for place, more in (Counter(map(_place, goroutines)) - before).most_common(3):
        newest = [each for each in goroutines if _place(each) == place][-more:]
        if more >= LEAST_LEFT and not api.frame(newest[0]["userCurrentLoc"])["function"].startswith("testing."):
            left += await _told_apart(delve, newest, MANY_STACKS, project)
    return [
        {"frames": frames, "bytes": count * STACK_BYTES, "count": count, "of": "goroutine"}
        for _, frames, count in left
        if count >= LEAST_LEFT
    ]


async def _sizes(delve: Delve, names: str) -> dict[tuple[str, str], int]:
    """Of the maps and slices that the project's globals lead to, and the locals of its oldest goroutines."""

    def within(variable: Json, chain: str) -> Iterator[tuple[tuple[str, str], int]]:
        if variable["kind"] in COLLECTIONS:
            yield (chain, re.sub(r"[\w.-]+/", "", variable["type"])), variable["len"]
        for child in variable["children"] or ():
            yield from within(child, f"{chain}.{child['name']}" if child["name"].isidentifier() else chain)

    roots = (await delve.ask("ListPackageVars", Filter=names, Cfg=SIZES_ONLY))["Variables"] or []
    for goroutine in sorted(each["id"] for each in await delve.goroutines() if not _is_the_runtimes(each))[:OLDEST]:
        with suppress(Problem):
            for frame in (await delve.ask("Stacktrace", Id=goroutine, Depth=api.DEPTH, Cfg=SIZES_ONLY))["Locations"]:
                if re.match(names, (frame.get("function") or {}).get("name", "")):
                    roots += frame["Locals"] or []
    named = (root for root in roots if not root["name"].startswith("."))  # and not the compiler's
    return dict(pair for root in named for pair in within(root, root["name"].rpartition("/")[2]))


class Profile:
    """The buckets that `runtime/pprof` would read, had the program imported it."""

    def __init__(self, delve: Delve, memory: BinaryIO, head: int) -> None:
        self._delve, self._memory, self._head = delve, memory, head
        self._frames: dict[int, Json] = {}
        self._looks = [dict(self._counts())]

    def _words(self, address: int, count: int) -> tuple[int, ...]:
        self._memory.seek(address)
        return struct.unpack(f"{count}Q", self._memory.read(8 * count))

    def _counts(self) -> Iterator[tuple[tuple[int, ...], tuple[int, int]]]:
        """Each object size with a stack, how many sampled objects were made, and how many of those are alive."""
        [bucket] = self._words(self._head, 1)
        while bucket:
            _, following, _, _, size, depth = self._words(bucket, 6)
            *stack, allocated, freed = self._words(bucket + 48, depth + 2)
            yield (size, *stack), (allocated, allocated - freed)
            bucket = following

    def _is_steady(self, key: tuple[int, ...]) -> bool:
        """In the second half of the watch it made about as many again, and yet no more are alive."""
        half = len(self._looks) // 2
        counts = [each.get(key, (0, 0)) for each in self._looks]
        most, (made, alive) = max(alive for _, alive in counts[: half + 1]), counts[-1]
        return made - counts[half][0] >= most / 2 > 0 and alive <= STEADY * most

    async def sites(self) -> list[Json]:
        found = []
        self._looks.append(dict(self._counts()))
        for key, (_, alive) in self._looks[-1].items():
            size, *stack = key
            if size and (new := alive - self._looks[0].get(key, (0, 0))[1]) > 0:
                count = new / -math.expm1(-size / SETTINGS["runtime.MemProfileRate"])
                frames = [await self._frame(address - 1) for address in stack[:30]]
                found.append({"frames": frames, "bytes": round(count * size), "count": round(count)})
                found[-1]["steady"] = self._is_steady(key)
        return found

    async def _frame(self, address: int) -> Json:
        if address not in self._frames:
            found = await self._delve.ask("FindLocation", Scope=api.ANYWHERE, Loc=f"*{address:#x}")
            self._frames[address] = api.frame(found["Locations"][0])
        return self._frames[address]
