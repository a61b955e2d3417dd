"""A step over a line that raises says what was raised. debugpy would lose the step, or say that None was returned."""

from __future__ import annotations

import importlib
import sys
import threading
from traceback import format_exception_only, walk_tb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESULTS = importlib.import_module("_pydevd_bundle.pydevd_constants").RETURN_VALUES_DICT
SPARE_TOOL = 4


class ReflexboxRaised:
    """Stands where debugpy keeps a call's result."""

    def __init__(self, text: str) -> None:
        self.text = text


def note(caller: Any, name: str, error: BaseException) -> None:
    results = caller.f_locals.setdefault(RESULTS, {})
    for key in [key for key in results if key.endswith(f".{name}")] or [name]:
        results[key] = ReflexboxRaised("".join(format_exception_only(type(error), error)).strip())


def note_arrival(frame: Any, error: BaseException | None) -> None:
    """Once in each frame that an error comes to."""
    way = list(walk_tb(error.__traceback__)) if error else []
    if error and way and way[0][0] is frame and vars(error).get("__reflexbox_noted__") != (id(frame), len(way)):
        vars(error)["__reflexbox_noted__"] = id(frame), len(way)
        note(frame, way[1][0].f_code.co_name if way[1:] else f"line {way[0][1]}", error)


def tell_what_was_caught(pydevd: Any) -> None:
    """At the first stop in a handler. That, and a call's result, is news at one stop only."""
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, frame: Any, *rest: Any, **options: Any) -> Any:
        note_arrival(frame, sys.exc_info()[1])
        try:
            return wait(self, thread, frame, *rest, **options)
        finally:
            frame.f_locals.get(RESULTS, {}).clear()

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def stepping_in(frame: Any) -> Any:
    """This thread, if a step of its is under way in that frame."""
    thread = threading._active.get(threading.get_ident())  # type: ignore[attr-defined]
    info = getattr(thread, "additional_info", None)
    return thread if info and info.pydev_step_stop is frame and info.pydev_step_cmd != -1 else None


def stop_above(pydevd: Any, wait: Any, frame: Any, error: BaseException) -> None:
    if (thread := stepping_in(frame)) and frame.f_back:
        note(frame.f_back, frame.f_code.co_name, error)
        stop(pydevd, wait, thread, frame.f_back)


def stop(pydevd: Any, wait: Any, thread: Any, caller: Any) -> None:
    debugger, info = pydevd.get_global_debugger(), thread.additional_info
    debugger.set_suspend(thread, info.pydev_step_cmd, original_step_cmd=info.pydev_original_step_cmd)
    wait(debugger, thread, caller, "return", None)


def stop_in_the_caller(pydevd: Any) -> None:
    """When an exception takes away the frame of a step, from Python 3.12."""

    def unwound(code: object, offset: int, error: BaseException) -> None:
        stop_above(pydevd, pydevd.PyDB.do_wait_suspend, sys._getframe(1), error)

    def raised(code: object, offset: int, error: BaseException) -> None:
        """A step that ends at the exit of a `with` block finds no error being handled yet."""
        if stepping_in(frame := sys._getframe(1)) and not isinstance(error, (StopIteration, StopAsyncIteration)):
            note_arrival(frame, error)

    monitoring = sys.monitoring  # type: ignore[attr-defined]
    monitoring.use_tool_id(SPARE_TOOL, "reflexbox")
    monitoring.register_callback(SPARE_TOOL, monitoring.events.PY_UNWIND, unwound)
    monitoring.register_callback(SPARE_TOOL, monitoring.events.RAISE, raised)
    monitoring.set_events(SPARE_TOOL, monitoring.events.PY_UNWIND | monitoring.events.RAISE)
