"""Runs in LLDB. In a folder of its own it makes `attached`, looks until it finds `over`, and writes `sight`."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

from . import apart, namesakes, tasks
from .frames import GUARD, TAKEN, Json, frames_of, innermost, new_debugger, place_of, short, text_at
from .lifetimes import is_given_up
from .values import locals_of

LEAST_SECONDS = 2
"""A command's time may have run out while LLDB was attaching."""
TICK_SECONDS = 0.04
LOCKING = re.compile(r"\b(Mutex|RwLock)<.*>::(lock|read|write)\b")
PARKING = re.compile(r"/rustc/|/tokio-[^/]+/src/(runtime|loom)/|/parking_lot[^/]*/")
"""Their locks and conditions are only how a thread is put to sleep."""
LIBRARY = re.compile(r"/rustc/|/rustlib/|/registry/src/|/git/checkouts/")
OF_PARKING_LOT = ("mutex", "rwlock")
"""A guard's field for its lock."""
JOINING = re.compile(r"\bJoin(Inner|Handle)::join$")
JOINED = re.compile(r"([\w.]+)\.join\(\)")
WITH_LOCALS = 4
CONDITION = re.compile(r"([\w.]+)\.wait\w*\(\w")
ASKS = {"sbrk": 0, "mmap": 1, "mremap": 2, "mprotect": 1}
"""How the allocator asks the kernel for more, and which argument says how much. The last is for threads."""
NO_TASKS = "Async tasks that no thread is running."
SYNTHETIC = "target.enable-synthetic-value"
REGISTERS = (("rdi", "rsi", "rdx"), ("x0", "x1", "x2"))


def run(pid: int, symptom: str) -> None:
    debugger, error = new_debugger(), lldb.SBError()
    process = debugger.CreateTarget("").AttachToProcessWithID(debugger.GetListener(), pid, error)
    if error.Fail():
        raise SystemExit(error.GetCString())
    try:
        measure(process, symptom, Path())
    finally:
        process.Detach()


def measure(process: Any, symptom: str, folder: Path) -> None:
    with _formatted(process, False):
        sight = stuck(process) if symptom == "stuck" else {"slow": slow, "growing": growing}[symptom](process, folder)
    (folder / "sight").write_text(json.dumps(sight))


@contextmanager
def _formatted(process: Any, wanted: bool) -> Iterator[None]:
    """Locals need the formatters' view of a value. Locks, tasks and registers are read as they are stored."""
    debugger = process.GetTarget().GetDebugger()
    debugger.SetInternalVariable(SYNTHETIC, str(wanted), debugger.GetInstanceName())
    try:
        yield
    finally:
        debugger.SetInternalVariable(SYNTHETIC, str(not wanted), debugger.GetInstanceName())


def stuck(process: Any) -> Json:
    namesakes.meet(process.GetTarget())
    threads = [_thread(each) for each in process]
    threads = [each | (locks or {}) for each, locks in zip(threads, apart.each_of(_locks, list(process)), strict=True)]
    with _formatted(process, True):
        _add_locals(threads, list(process))
    threads = [each for each in threads if not _is_harness(each["frames"])]
    if not _has_tokio(each["frames"] for each in threads):
        return {"waiters": threads}
    found = _tasks(process)()
    polling = {each["name"] for each in found if each}
    threads = [each for each in threads if each.get("holds") or not _only_polls(each, polling)]
    unread = (
        [f"{found.count(None)} of {len(found)} async tasks, whose types LLDB cannot read."] if None in found else []
    )
    return {"waiters": [*threads, *filter(None, found)], "unseen": unread if found else [NO_TASKS]}


def _has_tokio(stacks: Iterable[list[Json]]) -> bool:
    return any("tokio" in frame["file"] for frames in stacks for frame in frames)


def _tasks(process: Any) -> Callable[[], list[Json | None]]:
    """What reads them. Tokio's insides may change, and the threads are still worth having."""
    reader = cache(lambda: tasks.Tasks(process))

    def read() -> list[Json | None]:
        with suppress(Exception):
            namesakes.meet(process.GetTarget())
            return reader().waiters()
        return []

    return read


def _add_locals(told: list[Json], threads: list[Any]) -> None:
    """To the first thread at each of the first few lines that are no library's."""
    seen: set[tuple[str, int]] = set()
    for each, thread in zip(told, threads, strict=True):
        own = [pair for pair in enumerate(each["frames"]) if text_at(pair[1]) and not LIBRARY.search(pair[1]["file"])]
        for depth, frame in own[:1] if len(seen) < WITH_LOCALS else ():
            if (place := (frame["file"], frame["line"])) not in seen:
                seen.add(place)
                frame["locals"] = locals_of(thread.GetFrameAtIndex(depth))


def _is_harness(frames: list[Json]) -> bool:
    """A test program's main thread, unless it runs a test itself."""
    names = {each["function"] for each in frames}
    return "test::test_main_static" in names and "test::__rust_begin_short_backtrace" not in names


def _only_polls(thread: Json, tasks: set[str]) -> bool:
    """Such a thread stands at the end of its `#[tokio::main]` function, and its task has the line that matters."""
    is_parked = any("::park" in each["function"] for each in thread["frames"])
    return is_parked and thread["name"].rpartition("/")[0] in tasks


def _thread(thread: Any) -> Json:
    frames = frames_of(thread)
    name = f"{thread.GetName()}/{thread.GetIndexID()}"
    number = thread.GetThreadID()
    return {"name": name, "thread": number, "is": [number], "frames": frames, "idle": _awaits_a_client(frames)}


def _awaits_a_client(frames: list[Json]) -> bool:
    return any(each["function"] in ("accept", "accept4") for each in frames)


def _locks(thread: Any) -> Json:
    """A lock is known by its address: that of `self` where it is asked for, and of `lock` in a guard."""
    waiter: Json = {"holds": []}
    wanted = None
    for frame in innermost(thread):
        place = place_of(frame.GetLineEntry())
        name = (frame.GetFunctionName() or "").replace("$LT$", "<").replace("$GT$", ">")
        if LOCKING.search(name) and (lock := frame.FindVariable("self")).IsValid():
            wanted = {"key": lock.GetValueAsUnsigned(), "lock": 1, "shared": "::read" in name}
        elif JOINING.search(short(frame.GetFunctionName() or "")):
            wanted = {"key": _joined(thread), "type": "JoinHandle", "method": "join"}
        elif text := not PARKING.search(place["file"]) and text_at(place):
            waiter["holds"] += _guards(frame, place)
            if "waits" not in waiter:
                found = TAKEN.search(text) or JOINED.search(text)
                waiter["waits"] = wanted and wanted | {"name": found[1] if found else wanted.get("type", "a lock")}
                if not wanted and (found := CONDITION.search(text)):
                    waiter["waits"] = {"name": found[1], "type": "Condvar", "method": "wait"}
    return waiter


def _joined(thread: Any) -> int | None:
    """The C library waits on a futex for as long as that holds the other thread's id."""
    with suppress(OSError, IndexError):
        return int(_system_call(thread)[3], 16)
    return None


def _system_call(thread: Any) -> list[str]:
    """Its number, which is -1 outside of any, and its arguments."""
    return Path(f"/proc/{thread.GetProcess().GetProcessID()}/task/{thread.GetThreadID()}/syscall").read_text().split()


def _guards(frame: Any, here: Json) -> Iterator[Json]:
    for variable in frame.GetVariables(True, True, False, True):
        place = place_of(variable.GetDeclaration())
        if (kind := GUARD.match(variable.GetTypeName() or "")) and not is_given_up(variable.GetName(), place, here):
            fields = ("inner_lock" if kind[2] == "Read" else "lock", *OF_PARKING_LOT)
            lock = next(filter(lldb.SBValue.IsValid, map(variable.GetChildMemberWithName, fields)), variable)
            name = found[1] if (found := TAKEN.search(text_at(place))) else variable.GetName()
            yield place | {"key": lock.GetValueAsUnsigned(), "name": name, "shared": kind[2] == "Read"}


def _turns(process: Any, seconds: float, folder: Path) -> Iterator[None]:
    """Lets it run, and yields whenever it has stopped: at a breakpoint, or after this long."""
    (folder / "attached").touch()
    began = time.monotonic()
    while time.monotonic() - began < LEAST_SECONDS or not (folder / "over").exists():
        timer = threading.Timer(seconds, process.SendAsyncInterrupt)
        timer.start()
        process.Continue()
        timer.cancel()
        if process.GetState() != lldb.eStateStopped:
            return
        yield


def _is_computing(thread: Any) -> bool:
    with suppress(OSError):
        return _system_call(thread)[:1] == ["-1"]
    return False


def slow(process: Any, folder: Path) -> Json:
    """A thread that has `stayed` has not been seen elsewhere than where it first stood."""
    first = {each.GetThreadID(): frames_of(each) for each in process}
    awaits = Awaits(process) if _has_tokio(first.values()) else None
    samples, ticked = [], time.monotonic()
    for _ in _turns(process, TICK_SECONDS, folder):
        passed = int((time.monotonic() - ticked) * 1e6)
        for each in process:
            if first.get(number := each.GetThreadID()) != (frames := frames_of(each)):
                first.pop(number, None)
            spent = {"cpu" if _is_computing(each) else "wait": passed}
            samples.append({"frames": frames, "still": _awaits_a_client(frames), "stayed": number in first, **spent})
        samples += awaits.samples() if awaits else []
        ticked = time.monotonic()
    return {"samples": samples}


class Awaits:
    """Samples Tokio's tasks, as often as leaves the program most of the time. Those that wait together count once."""

    def __init__(self, process: Any) -> None:
        self._read = _tasks(process)
        self._first = set(self._places())
        self._sampled = self._due = time.monotonic()

    def _places(self) -> dict[str, Json]:
        return {str(each["frames"]): each for each in self._read() if each}

    def samples(self) -> list[Json]:
        if (began := time.monotonic()) < self._due:
            return []
        places, now = self._places(), time.monotonic()
        passed, self._sampled, self._due = int((now - self._sampled) * 1e6), now, now + 2 * (now - began)
        self._first &= places.keys()
        return [
            {"frames": each["frames"], "wait": passed, "still": bool(each.get("idle")), "stayed": key in self._first}
            for key, each in places.items()
        ]


def growing(process: Any, folder: Path) -> Json:
    """Whoever allocates the most is the likeliest to be allocating when the heap must grow."""
    names = {process.GetTarget().BreakpointCreateByName(name).GetID(): name for name in ASKS}
    sites = []
    for _ in _turns(process, 0.2, folder):
        for thread in (each for each in process if each.GetStopReason() == lldb.eStopReasonBreakpoint):
            frame, name = thread.GetFrameAtIndex(0), names.get(thread.GetStopReasonDataAtIndex(0), "")
            registers = next(each for each in REGISTERS if frame.FindRegister(each[0]).IsValid())
            arguments = [frame.FindRegister(each).GetValueAsSigned() for each in registers]
            size = arguments[ASKS.get(name, 0)] - (arguments[1] if name == "mremap" else 0)
            if name and size > 0 and not (name in ("mmap", "mprotect") and arguments[2] == 0):  # that only reserves
                frames = frames_of(thread)
                is_stack = any(each["function"] == "pthread_create" for each in frames[:3])
                sites += [] if is_stack else [{"frames": frames, "bytes": size}]
    for number in names:
        process.GetTarget().BreakpointDelete(number)
    return {"sites": sites, "unseen": ["What Rust freed, and what keeps the rest: these lines made the heap grow."]}
