"""debugpy tells of one stop at a time, and loses the hits of other threads meanwhile. So each waits for its turn."""

from __future__ import annotations

import importlib
import os
from typing import Any

STEP_SECONDS = 1
"""How long the others wait for a thread that steps, which may be waiting for one of them."""
GLANCE_SECONDS = 0.002
_unpatched = importlib.import_module("_pydev_bundle._pydev_saved_modules")
threading, time = _unpatched.threading, _unpatched.time  # gevent changes those that the app has


class Turns:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.lock, self._stopped = threading.RLock(), 0
        self._owner, self._until = 0, 0.0

    def take(self) -> bool:
        """Whether it had to wait."""
        has_waited = False
        while True:
            with self.lock:
                if not self._stopped and (self._owner == threading.get_ident() or time.monotonic() > self._until):
                    self.keep(STEP_SECONDS)
                    return has_waited
            has_waited = True
            time.sleep(GLANCE_SECONDS)

    def keep(self, seconds: float) -> None:
        self._owner, self._until = threading.get_ident(), time.monotonic() + seconds

    def stop(self) -> None:
        with self.lock:
            self._stopped += 1

    def move(self, *, steps: bool) -> None:
        with self.lock:
            self._stopped = max(0, self._stopped - 1)
            if steps or self._owner == threading.get_ident():
                self.keep(STEP_SECONDS if steps else 0)


def _breakpoint_at(debugger: Any, frame: Any) -> Any:
    _, file, _ = importlib.import_module("pydevd_file_utils").get_abs_path_real_path_and_base_from_frame(frame)
    return debugger.breakpoints.get(file, {}).get(frame.f_lineno)


def stop_in_turn(pydevd: Any) -> None:
    turns, api = Turns(), importlib.import_module("_pydevd_bundle.pydevd_api").PyDevdAPI
    is_hit, wait = pydevd.PyDB.handle_breakpoint_condition, pydevd.PyDB.do_wait_suspend
    resume, names = api.request_resume_thread, importlib.import_module("_pydevd_bundle.pydevd_comm_constants")

    def is_hit_in_turn(debugger: Any, info: object, breakpoint: Any, frame: Any) -> bool:
        if not is_hit(debugger, info, breakpoint, frame):
            return False
        if turns.take() and not _breakpoint_at(debugger, frame):  # it was removed meanwhile
            turns.keep(0)
            return False
        return True

    def stay_stopped(debugger: Any, thread: Any, frame: Any, event: str, *rest: Any, **options: Any) -> None:
        """One that another's stop has caught as it came to a line has not yet been tested for a breakpoint."""
        info, is_untested = thread.additional_info, event == "line" and thread.stop_reason == names.CMD_THREAD_SUSPEND
        turns.stop()
        try:
            wait(debugger, thread, frame, event, *rest, **options)
        finally:
            turns.move(steps=info.pydev_step_cmd != -1)
        breakpoint = is_untested and info.pydev_step_cmd == -1 and _breakpoint_at(debugger, frame)
        if breakpoint and is_hit_in_turn(debugger, info, breakpoint, frame):
            debugger.set_suspend(thread, names.CMD_SET_BREAK, suspend_other_threads=True)
            stay_stopped(debugger, thread, frame, event, *rest, **options)

    def resume_all(*given: object) -> None:
        """A stop that came while it goes through the threads would be undone."""
        with turns.lock:
            resume(*given)
        for waking in list(pydevd.get_global_debugger()._thread_events.values()):  # or each sleeps on for up to 0.2 s
            waking.set()

    os.register_at_fork(after_in_child=turns.clear)
    pydevd.PyDB.handle_breakpoint_condition, pydevd.PyDB.do_wait_suspend = is_hit_in_turn, stay_stopped
    api.request_resume_thread = resume_all
