"""Where each thread, task and greenlet stands, what it waits for and what it holds."""

from __future__ import annotations

import gc
import sys

from . import crashes, holders, locks, served, stacks, transactions, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

MOST = 3000
MOST_JOBS = 200
IS_COROUTINE = 0x80
JOINS = ("result", "join")
WITH_LOCALS = 3
"""Of those that stand at one place."""
WAITS = {"wait", "wait_for", "join", "get", "put", "result", "await", "communicate", "read", "readline", "recv"}


class Still:
    """A frame as it was. Its thread runs on while the look reads files."""

    def __init__(self, frame: FrameType) -> None:
        self._frame, self.f_lineno = frame, frame.f_lineno
        if stacks.is_own(frame.f_code.co_filename):
            self.f_locals = dict(frame.f_locals)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frame, name)


def _threads() -> dict[int, list[Any]]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1)
    try:
        return {ident: list(map(Still, stack)) for ident, stack in stacks.of_threads().items()}
    finally:
        sys.setswitchinterval(usual)


def look() -> dict[str, list[Any]]:
    found: list[tuple[str, str, Any, int, list[FrameType]]] = []
    for ident, stack in _threads().items():
        thread = stacks.thread(ident)
        found.append(("thread", thread.name if thread else "MainThread", thread, stacks.native_id(ident), stack))
    for task in stacks.instances("asyncio", "Task"):
        if not task.done():
            found.append(("task", task.get_name(), task, 0, stacks.of_task(task)))
        elif getattr(task, "_log_traceback", False):  # it failed, and nobody has asked why
            crashes.report(task._exception, "task", None)
    for each in stacks.instances("greenlet", "greenlet"):
        found.append(("greenlet", type(each).__name__, each, 0, stacks.of_frame(each.gr_frame)))
    for each in _other_coroutines({id(frame) for *_, stack in found for frame in stack}):
        found.append(("coroutine", each.__name__, each, 0, stacks.of_coroutine(each)))
    reading = locks.Reading()
    alike: dict[object, int] = {}
    waiters = []
    requests = {job: served.path_of(stack) for kind, *_, stack in found if kind == "task" and (job := _job_of(stack))}
    for kind, name, itself, native, stack in [each for each in found if each[-1]][:MOST]:
        places = stacks.places(stack)
        alike[places] = alike.get(places, 0) + 1
        frames = stacks.told(places)
        own = [frame for frame in stack if stacks.is_own(frame.f_code.co_filename)]
        if own and alike[places] <= WITH_LOCALS:
            next(each for each in frames if stacks.is_own(each["file"]))["locals"] = crashes.locals_of(own[0])
        waiter = {"kind": kind, "name": name, "thread": native, "frames": frames}
        waiter["request"] = served.path_of(stack) or requests.get(_job_of(stack), "")
        waiter["on_loop"] = int(kind == "thread" and bool(own) and _is_in_a_coroutine(stack[stack.index(own[0]) :]))
        queued = _queued(stack)
        waiter["queued"], waiter["is"] = len(queued), _identities(itself, stack) + queued
        if kind == "task":
            waiter["loop"] = id(stacks.thread(getattr(itself.get_loop(), "_thread_id", 0)))
            waiter["needs"] = _gathered(itself, stack)
        waiters.append(({**waiter, **_locks(reading, stack, own[0])} if own else waiter, stack))
    left = list(holders.add(waiters, reading))
    unseen = [f"Tasks past the first {MOST}."] if len(found) > MOST else []
    unended = transactions.unended([stack[0] for each, stack in waiters if each["kind"] == "thread"], reading)
    return {"waiters": [each for each, _ in waiters] + left, "transactions": unended, "unseen": unseen}


def _gathered(task: Any, stack: list[FrameType]) -> list[int]:
    """The tasks of its `gather` or its `TaskGroup`."""
    group = stack[0].f_locals.get("self") if stack[0].f_code.co_filename.endswith("asyncio/taskgroups.py") else None
    tasks = getattr(task._fut_waiter, "_children", None) or getattr(group, "_tasks", ())
    return list(map(id, list(tasks)[:MOST_JOBS]))


def _other_coroutines(known: set[int]) -> list[Any]:
    """The outermost of those that Trio, Twisted or Tornado has suspended. `known` has the ids of the frames found."""
    every = stacks.instances("types", "CoroutineType") if {"trio", "twisted"} & sys.modules.keys() else []
    waiting = [each for each in every if each.cr_await is not None and id(each.cr_frame) not in known]
    inner = {id(frame) for each in waiting for frame in stacks.of_coroutine(each)[:-1]}
    runners = [each.gen for each in stacks.instances("tornado.gen", "Runner") if not (each.finished or each.running)]
    return [each for each in waiting if id(each.cr_frame) not in inner] + runners


def _of_pool(stack: list[FrameType]) -> list[FrameType]:
    return [frame for frame in stack if frame.f_code.co_filename.endswith("concurrent/futures/thread.py")]


def _is_in_a_coroutine(stack: list[FrameType]) -> bool:
    return any(each.f_code.co_flags & IS_COROUTINE for each in stack)


def _job_of(stack: list[FrameType]) -> int:
    """The id of AnyIO's future, which ties the thread of a plain handler of Starlette's to its request's task."""
    runs = (frame for frame in stack[::-1] if frame.f_code.co_filename.endswith("anyio/_backends/_asyncio.py"))
    return next((id(future) for frame in runs if (future := frame.f_locals.get("future")) is not None), 0)


def _identities(itself: object, stack: list[FrameType]) -> list[int]:
    """What others can wait on to wait for it: itself, and in a pool the future that it is working on."""
    futures = (getattr(frame.f_locals.get("self"), "future", None) for frame in _of_pool(stack))
    return [id(each) for each in (itself, *futures) if each is not None]


def _queued(stack: list[FrameType]) -> list[int]:
    """Of a pool's worker, the futures of the jobs that wait for it or another to finish."""
    queues = [frame.f_locals.get("work_queue") for frame in _of_pool(stack)]
    held = gc.get_referents(*queues)
    jobs = (job for each in held for job in (each if type(each) is list else [each]))  # a list before Python 3.13
    return [id(job.future) for job in jobs if type(job).__name__ == "_WorkItem"][:MOST]


def _locks(reading: locks.Reading, stack: list[FrameType], own: FrameType) -> dict[str, Any]:
    holds = [
        held
        for frame in stack
        if not frame.f_code.co_filename.startswith(values.STANDARD_LIBRARY)
        for held in reading.holds(frame)
        if not (held["type"] == "Condition" and stack[0].f_code.co_name == "wait")  # which gives it up meanwhile
    ]
    # A library's own lock comes first, since that is where it stands. The standard library's are its machinery.
    inside = not stack[0].f_code.co_filename.startswith(values.STANDARD_LIBRARY) and stack[0] is not own
    used = [each for each in reading.used(stack[0]) if each[2] == "acquire"] if inside else []
    used += [*reading.used(own), *_joined(stack, own)]
    wanted = [(lock, name) for lock, name, method in used if method == "acquire" and _is_taken(lock)]
    if wanted:
        # Of `with a, b:` with both taken, it may hold the first. It surely waits if it waits for the last.
        lock, name = wanted[-1]
        place = {"file": own.f_code.co_filename, "line": own.f_lineno}
        holds += [dict(place, key=locks.key(each), name=called) for each, called in wanted[:-1]]
        waits = {"key": locks.key(lock), "name": name, "type": _type(lock), "lock": 1, "thread": holders.owner_of(lock)}
        return {"holds": holds, "waits": dict(waits, timed=reading.is_timed(own))}
    for value, name, method in used:
        if method in WAITS and not issubclass(type(value), (dict, str, type(sys))):
            released = locks.key(value) if "Condition" in _type(value) else None
            waits = {"key": id(value), "name": name, "type": _type(value), "method": method}
            waits["timed"] = reading.is_timed(own)
            return {"holds": [each for each in holds if each["key"] != released], "waits": waits}
    return {"holds": holds}


def _joined(stack: list[FrameType], own: FrameType) -> list[tuple[object, str, str]]:
    """A future or a thread that has no name on the line, as in `pool.submit(job).result()`."""
    called = stack[: stack.index(own)][-1:]
    is_standard = (each for each in called if each.f_code.co_filename.endswith(("futures/_base.py", "/threading.py")))
    return [(each.f_locals["self"], "", each.f_code.co_name) for each in is_standard if each.f_code.co_name in JOINS]


def _is_taken(lock: Any) -> bool:
    if type(lock).__module__ == "_thread":
        return repr(lock).startswith("<locked")
    return locks.is_lock(lock) or locks.inner(lock) is not lock


def _type(value: object) -> str:
    state = values.fields_of(value).get("_state")
    return type(value).__name__ + (", not yet started" if type(state) is str and state == "PENDING" else "")
