"""debugpy knows nothing of tasks, and runs an `await` on a new event loop, which breaks the app's connections."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections import Counter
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
    """Those of every loop, by their innermost line of the project's. The rarest come first."""
    looking, kind = sys.modules["reflexbox_looking"], getattr(sys.modules.get("asyncio"), "Task", None)
    places: Counter[str] = Counter()
    for task in (each for each in gc.get_objects() if issubclass(type(each), kind)) if kind else ():
        awaited, place = task.get_coro(), ""
        while frame := getattr(awaited, "cr_frame", None):
            if not (looking.VALUES["is_library"](frame.f_code.co_filename) or awaited.cr_running):
                file = os.path.relpath(frame.f_code.co_filename, os.environ["IDE_PROJECT_ROOTS"])
                place = f"{frame.f_code.co_name} {file}:{frame.f_lineno}"
            awaited = awaited.cr_await
        places[place] += 1
    rows = (place + f" ({count} tasks)" * (count > 1) for place, count in reversed(places.most_common()) if place)
    return looking.ReflexboxText("\n".join(rows))


def _finish(asyncio: Any, coroutine: object) -> object:
    loop, paused = asyncio.get_running_loop(), asyncio.current_task()
    due = [loop._ready.popleft() for _ in range(len(loop._ready))]  # the paused turn has counted on these
    if paused:
        asyncio.tasks._leave_task(loop, paused)
    alarm = loop.call_later(SECONDS, lambda: None)
    try:
        task = loop.create_task(coroutine)
        while not task.done() and loop.time() < alarm.when():
            loop._run_once()
    finally:
        alarm.cancel()
        loop._ready.extendleft(reversed(due))
        if paused:
            asyncio.tasks._enter_task(loop, paused)
    if not task.done():  # to cancel it would cancel what it awaits, which may be the app's
        _unfinished.append(task)
        raise TimeoutError(UNFINISHED)
    return task.result()
