"""debugpy knows nothing of tasks, and runs an `await` on a new event loop, which breaks the app's connections."""

from __future__ import annotations

import gc
import importlib
import os
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from typing import Any

SECONDS = 4
"""Under the time after which debugpy interrupts an expression, which would land in the loop's own code."""
UNFINISHED = f"It had not finished after {SECONDS} s, and goes on when the app does. Other threads are paused too."

_unfinished: list[object] = []


def await_on_the_paused_loop() -> None:
    """Only asyncio's own loop can be turned from inside one of its steps."""
    variables: Any = importlib.import_module("_pydevd_bundle.pydevd_vars")
    on_a_new_loop = variables._EvalAwaitInNewEventLoop

    def evaluation(*given: object) -> object:
        thread, asyncio = on_a_new_loop(*given), sys.modules.get("asyncio")

        def start() -> None:
            thread.evaluated_value = _finish(asyncio, thread._async_func())

        if asyncio and hasattr(asyncio._get_running_loop(), "_run_once"):
            thread.start, thread.join = start, lambda: None
        return thread

    variables._EvalAwaitInNewEventLoop = evaluation


def waiting_tasks() -> object:
    """Those of every loop, and greenlets, by their innermost line of the project's. The rarest come first."""
    looking = sys.modules["reflexbox_looking"]
    places: Counter[str] = Counter()
    for stack in _suspended():
        for frame in [each for each in stack if not looking.VALUES["is_library"](each.f_code.co_filename)][:1]:
            file = os.path.relpath(frame.f_code.co_filename, os.environ["IDE_PROJECT_ROOTS"])
            places[f"{frame.f_code.co_name} {file}:{frame.f_lineno}"] += 1
    rows = (f"{place} ({count} tasks)" if count > 1 else place for place, count in reversed(places.most_common()))
    return looking.ReflexboxText("\n".join(rows))


def _suspended() -> Iterator[list[Any]]:
    """Each one's frames, the innermost first. SQLAlchemy's greenlets are left out, since a task stands for each."""
    task = getattr(sys.modules.get("asyncio"), "Task", ())
    greenlet = sys.modules["greenlet"].greenlet if sys.modules.keys() & {"gevent", "eventlet"} else ()
    for each in gc.get_objects() if task or greenlet else ():
        if issubclass(type(each), task):
            awaited = each.get_coro()
            stack: list[Any] = []
            while (frame := getattr(awaited, "cr_frame", None)) and not awaited.cr_running:
                awaited, stack = awaited.cr_await, [frame, *stack]
            yield stack
        elif issubclass(type(each), greenlet) and each.gr_frame:
            yield [frame for frame, _ in traceback.walk_stack(each.gr_frame)]


async def _look_up(host: Any, port: Any, **options: Any) -> object:
    """The loop would have another thread do it, and those are paused."""
    return sys.modules["socket"].getaddrinfo(host, port, **options)


def _finish(asyncio: Any, coroutine: object) -> object:
    loop, paused = asyncio.get_running_loop(), asyncio.current_task()
    due = [loop._ready.popleft() for _ in range(len(loop._ready))]
    if paused:
        asyncio.tasks._leave_task(loop, paused)
    alarm = loop.call_later(SECONDS, lambda: None)
    loop.getaddrinfo = _look_up
    try:
        task = loop.create_task(coroutine)
        loop._run_once()
        if not task.done():  # it may be waiting for one of those that were due
            loop._ready.extendleft(reversed(due))
            due = [asyncio.Handle(int, (), loop) for _ in due]  # the paused turn has counted on as many
        while not task.done() and loop.time() < alarm.when():
            loop._run_once()
    finally:
        alarm.cancel()
        del loop.getaddrinfo
        loop._ready.extendleft(reversed(due))
        if paused:
            asyncio.tasks._enter_task(loop, paused)
    if not task.done():  # to cancel it would cancel what it awaits, which may be the app's
        _unfinished.append(task)
        raise TimeoutError(UNFINISHED)
    return task.result()
