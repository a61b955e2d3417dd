"""The stacks of threads, tasks and greenlets, innermost frame first."""

from __future__ import annotations

import gc
import os
import sys
from posix import getpid

from .values import is_library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType
    from typing import Any

FOLDER = os.path.dirname(__file__)
DEPTH = 200
LIBRARY_FRAMES = 4
FORKS = ("/multiprocessing/process.py", "/billiard/process.py")
"""Where a fork's own stack starts. The rest is its parent's."""
AWAITABLES = {
    "coroutine": ("cr_frame", "cr_await"),
    "generator": ("gi_frame", "gi_yieldfrom"),
    "async_generator": ("ag_frame", "ag_await"),
}
"""Where each has its frame, and what it awaits."""
WRAPPERS = ("async_generator_", "coroutine_wrapper")
"""One step of a generator, and what an `__await__` returns. They have no names for their parts."""

root = ""
"""The project's folder."""
ours: set[int] = set()
"""The probe's own threads."""


def is_own(file: str) -> bool:
    """Python 3.8 knows the main script by the name that it was given."""
    return (file.startswith(root) or (file[:1] != "/" and file.endswith(".py"))) and not is_library(file)


def own_modules() -> list[str]:
    """A lazy one would load if it were asked for its file."""
    modules = (each for each in list(sys.modules.values()) if issubclass(type(each), type(sys)))
    files = (object.__getattribute__(each, "__dict__").get("__file__") for each in modules)
    # The main script loses its `__file__` at its end.
    script = getattr(vars(sys.modules["__main__"]).get("__loader__"), "path", None)
    return [file for file in (script, *files) if type(file) is str and is_own(file)]


def of_frame(frame: FrameType | None) -> list[FrameType]:
    stack: list[FrameType] = []
    while frame and len(stack) < DEPTH:
        if frame.f_code.co_filename.startswith(FOLDER) and frame.f_code.co_name == "attend":
            stack.clear()  # a signal's handler runs on top of the app's frames
        elif not frame.f_code.co_filename.startswith(FOLDER) and "/pydevd/" not in frame.f_code.co_filename:
            stack.append(frame)
        if frame.f_code.co_name == "_bootstrap" and frame.f_code.co_filename.endswith(FORKS):
            break
        frame = frame.f_back
    return stack


def of_threads() -> dict[int, list[FrameType]]:
    """Less the probe's own, and the debugger's."""
    threads = ((ident, frame) for ident, frame in sys._current_frames().items() if ident not in ours)
    return {ident: of_frame(frame) for ident, frame in threads if not _is_the_debuggers(frame)}


def _is_the_debuggers(frame: FrameType | None) -> bool:
    while frame and "pydevd" in sys.modules:
        if frame.f_code.co_filename.endswith("pydevd_daemon_thread.py"):
            return True
        frame = frame.f_back
    return False


def thread(ident: int) -> Any:
    return getattr(sys.modules.get("threading"), "_active", {}).get(ident)


def native_id(ident: int) -> int:
    """Before Python 3.13, a fork's main thread keeps the id that it had in the parent."""
    known = thread(ident)
    is_main = known is getattr(sys.modules.get("threading"), "_main_thread", None)
    return (not is_main and getattr(known, "native_id", None)) or getpid()


def of_task(task: Any) -> list[FrameType]:
    return of_coroutine(task.get_coro())


def of_coroutine(awaited: Any) -> list[FrameType]:
    """Empty for one that is running, since a thread has its frames."""
    stack: list[FrameType] = []
    if getattr(awaited, "cr_running", False):
        return []
    while kind := AWAITABLES.get(type(awaited).__name__):
        stack += filter(None, [getattr(awaited, kind[0], None)])
        awaited = getattr(awaited, kind[1], None)
        if type(awaited).__name__.startswith(WRAPPERS):
            awaited = gc.get_referents(awaited)[0]
    return stack[::-1]


def instances(module: str, name: str) -> list[Any]:
    """All the objects of a class, if the app has loaded it."""
    kind = getattr(sys.modules.get(module), name, None)
    return [each for each in gc.get_objects() if issubclass(type(each), kind)] if isinstance(kind, type) else []


def places(stack: Iterable[FrameType]) -> tuple[tuple[str, int, str], ...]:
    return tuple((frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name) for frame in stack)


def own_places(frame: FrameType | None, most: int = DEPTH) -> tuple[tuple[str, int, str], ...]:
    own: list[FrameType] = []
    while frame and len(own) < most:
        own += [frame] if is_own(frame.f_code.co_filename) else []
        frame = frame.f_back
    return places(own)


def told(stack: Iterable[tuple[str, int, str]]) -> list[dict[str, Any]]:
    """The project's frames, the library's that they call, and the innermost few."""
    frames = list(stack)
    own = [is_own(file) for file, _, _ in frames] + [False]
    return [
        {"file": file, "line": line, "function": function}
        for depth, (file, line, function) in enumerate(frames)
        if depth < LIBRARY_FRAMES or own[depth] or own[depth + 1]
    ][:40]
