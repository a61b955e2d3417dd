"""Before Python 3.12, debugpy loses a step that leaves its call, or ends it elsewhere than in the caller."""

from __future__ import annotations

import dis
import sys
from functools import partial
from typing import Any

IS_FUNCTION, SUSPENDS = 0x1, 0x2A0
STEP_OVER = 108
INTO_AWAITER = 206
"""debugpy's CMD_STEP_INTO_COROUTINE, which a step becomes when its coroutine returns."""
raising = sys.modules["reflexbox_raising"]


class Unseen(Exception):
    __module__ = "builtins"


def stop_in_the_caller(pydevd: Any) -> None:
    _out_of_coroutines(pydevd)
    _once_it_arrives(pydevd)
    _as_it_returns(pydevd)


def _out_of_coroutines(pydevd: Any) -> None:
    """debugpy takes an exception for an `await`, and an `await` on a line that can return for a return.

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
                raising.note_arrival(frame, error := details[1].with_traceback(details[2]))
            return trace(frame, event, details)

        def profile(frame: Any, event: str, _: object) -> None:
            nonlocal trace
            is_leaving = frame is stepped and event == "return"
            if is_leaving and info.pydev_step_cmd == INTO_AWAITER and _is_waiting(frame) and not is_raising:
                info.pydev_step_cmd, info.pydev_step_stop = command, stepped
            elif is_leaving and info.pydev_original_step_cmd == asked and (is_raising or _is_unwinding(frame)):
                sys.setprofile(None)
                info.pydev_step_stop = stepped
                raising.stop_above(pydevd, do_wait_suspend, frame, error)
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
    """A frame that is left cannot see the exception. So the stop waits until its caller hears of it."""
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
                raising.note(frame, name, details[1])
            if thread.additional_info.pydev_state == pydevd.STATE_SUSPEND:  # or it has stopped in a call meanwhile
                wait(self, thread, frame, event, *rest, **options)
            return frame.f_trace

        caller.f_trace = arrived
        return None

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def _as_it_returns(pydevd: Any) -> None:
    """A step that leaves its function ends at the next line that runs, which may be in another call.

    Only a profile function can put ours in place of the frame's trace function, once that has returned.
    """
    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, stepped: Any, *rest: Any, **options: Any) -> None:
        def leave() -> None:
            raising.stop(pydevd, pydevd.PyDB.do_wait_suspend, thread, stepped.f_back)

        def traced(trace: Any, frame: Any, event: str, details: Any) -> Any:
            is_leaving, following = event == "return" and raising.stepping_in(frame), trace(frame, event, details)
            if is_leaving and info.pydev_step_stop is None and info.pydev_original_step_cmd == STEP_OVER:
                leave()
            elif event == "exception" and details[0] is not StopIteration and raising.stepping_in(frame):
                raising.note_arrival(frame, details[1].with_traceback(details[2]))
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
