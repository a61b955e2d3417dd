"""--eval: code runs on a thread of the app with the entry module's globals, and a coroutine on the app's own loop."""

from __future__ import annotations

import os
import re
import sys
from _thread import start_new_thread
from collections.abc import Awaitable
from functools import partial
from itertools import count
from typing import Any

from reflexbox_sdk import loops
from reflexbox_sdk.plain import plain

from . import values

_root = os.getcwd() + os.sep
USUAL = ("app.main", "app.app", "app.api", "app", "main", "api", "wsgi")
"""Where FastAPI's and Flask's commands look when they are given no file."""
_numbers = count(1)


class Overdue(BaseException):
    """Raised inside code that has had its time. `except Exception` in a loop must not swallow it."""


def _is_the_projects(module: object) -> bool:
    file = getattr(module, "__file__", None) or ""
    return file.startswith(_root) and "site-packages" not in file


def _entry() -> dict[str, Any]:
    """Under `uvicorn app:app` the main module is uvicorn's. Then it is the one that the command line names."""
    named = [re.sub(r"(\.py)?(:.*)?$", "", word, count=1) for word in sys.argv[1:]]
    modules = [sys.modules.get(name) for name in ("__main__", *named, *USUAL)]
    return vars(next(filter(_is_the_projects, modules), sys.modules["__main__"]))


def names() -> list[dict[str, str]]:
    shown = [(name, value) for name, value in list(_entry().items()) if not name.startswith("__")]
    return [
        {"name": name, "type": type(value).__name__, "value": values.show(value, room=200)[:300]}
        for name, value in shown
        if type(value) is not type(sys)
    ][:500]


def _compiled(code: str, filename: str) -> list[Any]:
    """The statements, then the last expression, whose value is the result."""
    import ast

    tree = ast.parse(code.strip(), filename)
    compiled = partial(compile, filename=filename, flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return [compiled(tree, mode="exec")]
    tree.body.pop()
    return [compiled(tree, mode="exec"), compiled(ast.Expression(last.value), mode="eval")]


async def _awaited(value: Any, seconds: float) -> tuple[Any, BaseException | None]:
    """An error is returned, since `SystemExit` would end the app's loop."""
    import asyncio

    task = asyncio.current_task()
    assert task
    timer = asyncio.get_running_loop().call_later(seconds, task.cancel)
    try:
        while isinstance(value, Awaitable):
            # A timeout is ours, and must not cancel a task of the app's.
            value = await (asyncio.shield(value) if asyncio.isfuture(value) else value)
    except BaseException as error:
        return None, Overdue() if isinstance(error, asyncio.CancelledError) else error
    finally:
        timer.cancel()
    return value, None


def _run(parts: list[Any], seconds: float) -> dict[str, Any]:
    value = None
    for part in parts:
        value = eval(part, _entry())
        if isinstance(value, Awaitable):
            value, error = loops.finish(_awaited(value, seconds))
            if error:
                raise error
    return {"text": repr(value)[:50_000], "value": plain(value)}


def _interrupt(filename: str, runner: int) -> None:
    """Only the thread that was started for this code, and one that is inside it now."""
    import ctypes
    import traceback

    for thread, top in sys._current_frames().items():
        if thread == runner or any(frame.f_code.co_filename == filename for frame, _ in traceback.walk_stack(top)):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Overdue))


def evaluate(code: str, seconds: float) -> dict[str, Any]:
    from concurrent.futures import Future, wait

    filename = f"<eval {next(_numbers)}>"
    parts = _compiled(code, filename)
    outcome: Future[dict[str, Any]] = Future()

    def run() -> None:
        try:
            outcome.set_result(_run(parts, seconds))
        except BaseException as error:
            outcome.set_exception(error)

    runner = start_new_thread(run, ())
    if not wait([outcome], seconds).done:
        _interrupt(filename, runner)
    elif not isinstance(outcome.exception(), Overdue):
        return outcome.result()
    raise TimeoutError(f"The code did not finish in {seconds:g} s.")
