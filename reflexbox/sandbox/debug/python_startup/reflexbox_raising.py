"""A step that leaves its call stops in the caller, and says what was raised. debugpy would lose either."""

from __future__ import annotations

import dis
import importlib
import sys
import threading
from functools import partial
from traceback import format_exception_only, walk_tb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESULTS = importlib.import_module("_pydevd_bundle.pydevd_constants").RETURN_VALUES_DICT
SPARE_TOOL = 4
IS_FUNCTION, SUSPENDS = 0x1, 0x2A0
STEP_OVER = 108
INTO_AWAITER = 206
"""debugpy's CMD_STEP_INTO_COROUTINE, which a step becomes when its coroutine returns."""


class ReflexboxRaised:
    """Stands where debugpy keeps a call's result."""

    def __init__(self, text: str) -> None:
        self.text = text


class Unseen(Exception):
    __module__ = "builtins"


def _note(caller: Any, name: str, error: BaseException) -> None:
    results = caller.f_locals.setdefault(RESULTS, {})
    for key in [key for key in results if key.endswith(f".{name}")] or [name]:
        results[key] = ReflexboxRaised("".join(format_exception_only(type(error), error)).strip())


def _note_arrival(frame: Any, error: BaseException | None) -> None:
    """Once in each frame that an error comes to."""
    way = list(walk_tb(error.__traceback__)) if error else []
    if error and way and way[0][0] is frame and vars(error).get("__reflexbox_noted__") != (id(frame), len(way)):
        vars(error)["__reflexbox_noted__"] = id(frame), len(way)
        _note(frame, way[1][0].f_code.co_name if way[1:] else f"line {way[0][1]}", error)


def tell_what_was_caught(pydevd: Any) -> None:
    """At the first stop in a handler. That, and a call's result, is news at one stop only."""
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, frame: Any, *rest: Any, **options: Any) -> Any:
        _note_arrival(frame, sys.exc_info()[1])
        try:
            return wait(self, thread, frame, *rest, **options)
        finally:
            frame.f_locals.get(RESULTS, {}).clear()

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def stop_in_the_caller(pydevd: Any) -> None:
    """When an exception or a return takes away the frame of a step."""
    if hasattr(sys, "monitoring"):
        _as_it_unwinds(pydevd)
    else:
        _out_of_coroutines(pydevd)
        _once_it_arrives(pydevd)
        _as_it_returns(pydevd)


def _stepping_in(frame: Any) -> Any:
    """This thread, if a step of its is under way in that frame."""
    thread = threading._active.get(threading.get_ident())  # type: ignore[attr-defined]
    info = getattr(thread, "additional_info", None)
    return thread if info and info.pydev_step_stop is frame and info.pydev_step_cmd != -1 else None


def _stop_above(pydevd: Any, wait: Any, frame: Any, error: BaseException) -> None:
    if (thread := _stepping_in(frame)) and frame.f_back:
        _note(frame.f_back, frame.f_code.co_name, error)
        _stop(pydevd, wait, thread, frame.f_back)


def _stop(pydevd: Any, wait: Any, thread: Any, caller: Any) -> None:
    debugger, info = pydevd.get_global_debugger(), thread.additional_info
    debugger.set_suspend(thread, info.pydev_step_cmd, original_step_cmd=info.pydev_original_step_cmd)
    wait(debugger, thread, caller, "return", None)


def _as_it_unwinds(pydevd: Any) -> None:
    def unwound(code: object, offset: int, error: BaseException) -> None:
        _stop_above(pydevd, pydevd.PyDB.do_wait_suspend, sys._getframe(1), error)

    def raised(code: object, offset: int, error: BaseException) -> None:
        """A step that ends at the exit of a `with` block finds no error being handled yet."""
        if _stepping_in(frame := sys._getframe(1)) and not isinstance(error, (StopIteration, StopAsyncIteration)):
            _note_arrival(frame, error)

    monitoring = sys.monitoring  # type: ignore[attr-defined]
    monitoring.use_tool_id(SPARE_TOOL, "reflexbox")
    monitoring.register_callback(SPARE_TOOL, monitoring.events.PY_UNWIND, unwound)
    monitoring.register_callback(SPARE_TOOL, monitoring.events.RAISE, raised)
    monitoring.set_events(SPARE_TOOL, monitoring.events.PY_UNWIND | monitoring.events.RAISE)


def _out_of_coroutines(pydevd: Any) -> None:
    """Before 3.12 debugpy takes that for an `await`, and an `await` on a line that can return for a return.

    It does so in a generator too. A profile function hears of both, for as long as the step lasts.
    """
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, stepped: Any, *rest: Any, **options: Any) -> None:
        error = sys.exc_info()[1] or Unseen("the debugger missed its type and its text")
        trace: Any = None
        is_raising = False

        def overhear(frame: Any, event: str, details: Any) -> Any:
            nonlocal error, is_raising
            if event != "return" and (is_raising := event == "exception" and details[0] is not StopIteration):
                _note_arrival(frame, error := details[1].with_traceback(details[2]))
            return trace(frame, event, details)

        def profile(frame: Any, event: str, _: object) -> None:
            nonlocal trace
            is_leaving = frame is stepped and event == "return"
            if is_leaving and info.pydev_step_cmd == INTO_AWAITER and _is_waiting(frame) and not is_raising:
                info.pydev_step_cmd, info.pydev_step_stop = command, stepped
            elif is_leaving and info.pydev_original_step_cmd == asked and (is_raising or _is_unwinding(frame)):
                sys.setprofile(None)
                info.pydev_step_stop = stepped
                _stop_above(pydevd, do_wait_suspend, frame, error)
            elif info.pydev_step_stop is not stepped:
                sys.setprofile(None)
            elif stepped.f_trace not in (None, overhear):
                trace, stepped.f_trace = stepped.f_trace, overhear

        wait(self, thread, stepped, *rest, **options)
        command, asked = (info := thread.additional_info).pydev_step_cmd, info.pydev_original_step_cmd
        if stepped.f_code.co_flags & SUSPENDS and info.pydev_step_stop is stepped:
            sys.setprofile(profile)

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def _once_it_arrives(pydevd: Any) -> None:
    """Before 3.12 a frame that is left cannot see the exception. So the stop waits until its caller hears of it."""
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, caller: Any, event: str, *rest: Any, **options: Any) -> Any:
        left: Any = sys._getframe() if event == "return" else None
        while left and left.f_back is not caller:
            left = left.f_back
        if not left or not _is_unwinding(left):
            return wait(self, thread, caller, event, *rest, **options)
        name, trace = left.f_code.co_name, caller.f_trace

        def arrived(frame: Any, happening: str, details: Any) -> Any:
            frame.f_trace = trace
            if happening == "exception":
                _note(frame, name, details[1])
            if thread.additional_info.pydev_state == pydevd.STATE_SUSPEND:  # or it has stopped in a call meanwhile
                wait(self, thread, frame, event, *rest, **options)
            return frame.f_trace

        caller.f_trace = arrived
        return None

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def _as_it_returns(pydevd: Any) -> None:
    """Before 3.12 a step that leaves its function ends at the next line that runs, which may be in another call.

    Only a profile function can put ours in place of the frame's trace function, once that has returned.
    """
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, stepped: Any, *rest: Any, **options: Any) -> None:
        def leave() -> None:
            _stop(pydevd, pydevd.PyDB.do_wait_suspend, thread, stepped.f_back)

        def traced(trace: Any, frame: Any, event: str, details: Any) -> Any:
            is_leaving, following = event == "return" and _stepping_in(frame), trace(frame, event, details)
            if is_leaving and info.pydev_step_stop is None and info.pydev_original_step_cmd == STEP_OVER:
                leave()
            elif event == "exception" and details[0] is not StopIteration and _stepping_in(frame):
                _note_arrival(frame, details[1].with_traceback(details[2]))
                return partial(traced, following or trace)
            return following

        def once(frame: Any, event: str, _: object) -> None:
            sys.setprofile(None)
            if frame is stepped and event == "return":
                leave()
            elif stepped.f_trace:
                stepped.f_trace = partial(traced, stepped.f_trace)

        if getattr(sys.getprofile(), "__code__", None) is once.__code__:
            sys.setprofile(None)
        wait(self, thread, stepped, *rest, **options)
        info, is_plain = thread.additional_info, stepped.f_code.co_flags & (IS_FUNCTION | SUSPENDS) == IS_FUNCTION
        if is_plain and stepped.f_back and info.pydev_step_cmd == STEP_OVER and not sys.getprofile():
            sys.setprofile(once)

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def _is_waiting(frame: Any) -> bool:
    """Of a frame that is being left. One that awaits stands just before its instruction."""
    last = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 4 : 2]
    return bool(dis.opname[last[0]] == "YIELD_VALUE" or dis.opname[last[-1]] == "YIELD_FROM")


def _is_unwinding(frame: Any) -> bool:
    return not _is_waiting(frame) and dis.opname[frame.f_code.co_code[frame.f_lasti]] != "RETURN_VALUE"
