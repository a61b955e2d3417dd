"""Threads that are blocked in a call, which debugpy can neither pause nor look into."""

from __future__ import annotations

import importlib
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import Any

NUDGE_SECONDS = 0.1
_unpatched = importlib.import_module("_pydev_bundle._pydev_saved_modules")
threading, time = _unpatched.threading, _unpatched.time  # gevent changes those that the app has


def part(name: str) -> Any:
    return importlib.import_module(f"_pydevd_bundle.pydevd_{name}")


def _stopped(debugger: Any) -> list[Any]:
    """What keeps the frames and variables of each thread that has stopped."""
    return list(debugger.suspended_frames_manager._thread_id_to_tracker.values())


def pause_whatever_blocks() -> None:
    """A signal that no app uses gets the main thread out of a blocking call, to pause or to drop a hanging expression.

    Left alone, debugpy ends an expression with SIGINT, which shuts a server down. If the main thread cannot stop, as
    when its script has ended, a thread of ours stops in its place.
    """
    timeout, api = part("timeout"), part("api")
    overdue: list[bool] = []
    for_other_threads = timeout.create_interrupt_this_thread_callback
    suspend = api.PyDevdAPI.request_suspend_thread

    def blocked(*_: object) -> None:
        if overdue and overdue.pop():
            raise TimeoutError(
                "the expression ran too long, and was interrupted. Any thread that it waits for is paused"
            )

    def nudge() -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGVTALRM)

    def interrupt() -> None:
        overdue.append(True)
        nudge()

    def stand_in(debugger: Any) -> None:
        time.sleep(5 * NUDGE_SECONDS)
        if not _stopped(debugger) and any(map(_is_to_stop, threading.enumerate())):
            thread = threading.current_thread()
            debugger.set_suspend(thread, part("comm_constants").CMD_THREAD_SUSPEND, is_pause=True)
            debugger.do_wait_suspend(thread, sys._getframe(), "line", None)

    def pause(self: object, debugger: Any, *rest: Any, **options: Any) -> None:
        suspend(self, debugger, *rest, **options)
        time.sleep(NUDGE_SECONDS)  # a thread that is running pauses by itself, in its own code
        if not _is_writing():  # a signal would cut that short, and unbuffered Python drops the rest
            nudge()
        if not _stopped(debugger):
            threading.Thread(target=stand_in, args=[debugger], name="reflexbox", daemon=True).start()

    signal.signal(signal.SIGVTALRM, blocked)
    api.PyDevdAPI.request_suspend_thread = pause
    timeout.create_interrupt_this_thread_callback = lambda: (
        interrupt if threading.current_thread() is threading.main_thread() else for_other_threads()
    )


def follow_the_apps_threads() -> None:
    """Where gevent is installed debugpy has a `threading` of its own, and would know of no thread but the main one."""
    theirs = importlib.import_module("threading")

    def known(start: Any) -> Any:
        def run(bootstrap: Any) -> None:
            threading.current_thread().name = bootstrap.__self__.name
            try:
                bootstrap()
            finally:
                threading._active.pop(threading.get_ident(), None)

        return lambda bootstrap, *rest, **options: start(partial(run, bootstrap), *rest, **options)

    importlib.import_module("_pydev_bundle.pydev_monkey").patch_thread_module(theirs)
    name = "_start_joinable_thread" if sys.version_info >= (3, 13) else "_start_new_thread"
    setattr(theirs, name, known(getattr(theirs, name)))


def _is_writing() -> bool:
    """Whether the main thread waits for room in a pipe."""
    with suppress(OSError), open(f"/proc/self/task/{os.getpid()}/wchan") as waits_in:
        return "pipe_write" in waits_in.read()
    return False


def _is_to_stop(thread: object) -> bool:
    info = getattr(thread, "additional_info", None)
    return bool(info and info.pydev_state == part("constants").STATE_SUSPEND)


def look_into_blocked_threads() -> None:
    """Their frames are lent to a thread that has stopped, which then answers for them."""
    factory, frames = part("net_command_factory_json").NetCommandFactoryJson, part("suspended_frames")
    stack, find = factory.make_get_thread_stack_message, frames.SuspendedFramesManager.find_frame

    def stack_message(self: object, debugger: Any, seq: int, thread: str, top: Any, *rest: Any, **options: Any) -> Any:
        if not debugger.suspended_frames_manager.get_frame_tracker(thread) and (stopped := _stopped(debugger)):
            options["must_be_suspended"], frame = False, top
            while frame:
                frames._FrameVariable(debugger, frame, stopped[0]._register_variable)
                frame = frame.f_back
        return stack(self, debugger, seq, thread, top, *rest, **options)

    def find_frame(manager: Any, thread: str, frame: int) -> Any:
        return find(manager, thread, frame) or manager.get_variable(int(frame)).frame

    factory.make_get_thread_stack_message = stack_message
    frames.SuspendedFramesManager.find_frame = find_frame


def step_into_own_code() -> None:
    """From the project's code, stepping in passes through a library's decorator. Other steps may leave the project.

    A blocked thread would never take its step from the queue.
    """
    api, names = part("api").PyDevdAPI, part("comm_constants")
    request_step = api.request_step

    def step(self: object, debugger: Any, thread: str, command: int) -> None:
        if not (frames := debugger.suspended_frames_manager.get_frames_list(thread)):
            part("comm").internal_step_in_thread(debugger, thread, command, part("comm").set_additional_thread_info)
            return
        is_own = command == names.CMD_STEP_INTO and debugger.in_project_scope(next(iter(frames)))
        request_step(self, debugger, thread, names.CMD_STEP_INTO_MY_CODE if is_own else command)

    api.request_step = step
