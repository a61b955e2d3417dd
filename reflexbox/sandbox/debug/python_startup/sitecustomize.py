"""Connects every Python process of the app to the supervisor's debugger before any of its code runs.

It is found through PYTHONPATH, so it also reaches `python -m`, console scripts and the children of a reloader. It runs
in the app's own Python, 3.10 or newer, and speaks to the supervisor directly, with no adapter process between.
"""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any

HELPERS = ("multiprocessing.resource_tracker", "multiprocessing.semaphore_tracker")
SPARE_TOOL = 4


def load(name: str, folders: list[str]) -> Any:
    """Import from these folders, without putting them on the app's path."""
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if not spec or not spec.loader:
        return None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def send_at_once(pydevd: Any) -> None:
    """debugpy writes a header and its body apart, so that without TCP_NODELAY each reply waits 40 ms for an ACK."""
    import socket

    dial = pydevd.start_client

    def start_client(host: str, port: int) -> Any:
        connection = dial(host, port)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    pydevd.start_client = start_client


def follow_forks_only(monkey: Any) -> None:
    """A new interpreter connects through this file, so no command line needs rewriting."""
    monkey.patch_new_process_functions = lambda: monkey.monkey_patch_os("fork", monkey.create_fork)


def look_without_running(resolver: Any) -> None:
    """List what an object stores, and none of its properties, which could do anything."""
    from types import MemberDescriptorType

    def get_names(_: object, value: object) -> tuple[list[str], bool]:
        kinds = type(value).__mro__
        slots = [name for kind in kinds for name, held in vars(kind).items() if type(held) is MemberDescriptorType]
        try:
            return [*object.__getattribute__(value, "__dict__"), *slots], False
        except (AttributeError, TypeError):
            return slots, False

    resolver.DefaultResolver.get_names = get_names


def reach_the_main_thread(timeout: Any, api: Any) -> None:
    """A signal that no app uses gets the main thread out of a blocking call, to pause or to drop a hanging expression.

    Left alone, debugpy cannot pause a blocked thread, and ends an expression with SIGINT, which shuts a server down.
    """
    import signal
    import threading
    import time

    overdue: list[bool] = []
    for_other_threads = timeout.create_interrupt_this_thread_callback
    suspend = api.PyDevdAPI.request_suspend_thread

    def blocked(*_: object) -> None:
        if overdue and overdue.pop():
            raise TimeoutError("the expression ran too long, and was interrupted")

    def nudge() -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGVTALRM)

    def interrupt() -> None:
        overdue.append(True)
        nudge()

    def pause(*arguments: Any, **options: Any) -> None:
        suspend(*arguments, **options)
        time.sleep(0.1)  # a thread that is running pauses by itself, in its own code
        nudge()

    signal.signal(signal.SIGVTALRM, blocked)
    api.PyDevdAPI.request_suspend_thread = pause
    timeout.create_interrupt_this_thread_callback = lambda: (
        interrupt if threading.current_thread() is threading.main_thread() else for_other_threads()
    )


def step_into_own_code(api: Any, names: Any) -> None:
    """Stepping in passes through a library's decorator to the project's function, while other steps may leave it."""
    request_step, own = api.PyDevdAPI.request_step, names.CMD_STEP_INTO_MY_CODE

    def step(self: object, debugger: object, thread: object, command: int) -> None:
        request_step(self, debugger, thread, own if command == names.CMD_STEP_INTO else command)

    api.PyDevdAPI.request_step = step


class ReflexboxRaised:
    """Stands where debugpy keeps a call's result."""

    def __init__(self, words: str) -> None:
        self._words = words

    def __repr__(self) -> str:
        return self._words


def note_raised(caller: Any, name: str, error: BaseException) -> None:
    results = caller.f_locals.setdefault(part("constants").RETURN_VALUES_DICT, {})
    for key in [key for key in results if key.endswith(f".{name}")] or [name]:
        results[key] = ReflexboxRaised(f"{type(error).__name__}: {error}")


def stop_when_a_step_raises(pydevd: Any) -> None:
    """From 3.12 on, debugpy loses a step when an exception takes its frame away. It should end in the caller."""
    import threading

    def unwound(code: object, offset: int, error: BaseException) -> None:
        thread = threading._active.get(threading.get_ident())  # type: ignore[attr-defined]
        info, frame = getattr(thread, "additional_info", None), sys._getframe(1)
        if info and info.pydev_step_stop is frame and info.pydev_step_cmd != -1 and frame.f_back:
            note_raised(frame.f_back, frame.f_code.co_name, error)
            debugger = pydevd.get_global_debugger()
            debugger.set_suspend(thread, info.pydev_step_cmd, original_step_cmd=info.pydev_original_step_cmd)
            debugger.do_wait_suspend(thread, frame.f_back, "return", None)

    monitoring = sys.monitoring  # type: ignore[attr-defined]
    monitoring.use_tool_id(SPARE_TOOL, "reflexbox")
    monitoring.register_callback(SPARE_TOOL, monitoring.events.PY_UNWIND, unwound)
    monitoring.set_events(SPARE_TOOL, monitoring.events.PY_UNWIND)


def tell_raised_from_none(pydevd: Any) -> None:
    """Before 3.12 such a step ends where the exception is caught, and the call looks as if it had returned None."""
    from traceback import walk_tb

    wait = pydevd.PyDB.do_wait_suspend

    def do_wait_suspend(self: object, thread: Any, frame: Any, *rest: Any, **options: Any) -> Any:
        error = sys.exc_info()[1]
        frames = [each for each, _ in walk_tb(error.__traceback__)] if error else []
        if error and frames[:1] == [frame] and not vars(error).get("__reflexbox_noted__"):
            vars(error)["__reflexbox_noted__"] = True
            for left in frames[1:]:
                note_raised(frame, left.f_code.co_name, error)
        return wait(self, thread, frame, *rest, **options)

    pydevd.PyDB.do_wait_suspend = do_wait_suspend


def part(name: str) -> Any:
    return importlib.import_module(f"_pydevd_bundle.pydevd_{name}")


def connect(folder: str, port: int) -> None:
    debugpy = load("debugpy", [folder])
    debugpy.configure(subProcess=True)  # which loads the parts that are adjusted here
    pydevd = importlib.import_module("pydevd")
    send_at_once(pydevd)
    (stop_when_a_step_raises if hasattr(sys, "monitoring") else tell_raised_from_none)(pydevd)
    follow_forks_only(importlib.import_module("_pydev_bundle.pydev_monkey"))
    look_without_running(part("resolver"))
    reach_the_main_thread(part("timeout"), part("api"))
    step_into_own_code(part("api"), part("comm_constants"))
    debugpy.connect(("127.0.0.1", port))
    debugpy.wait_for_client()


def start() -> None:
    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    sys.path[:] = [folder for folder in sys.path if folder != here]
    load("sitecustomize", later)  # the one that this file hides
    port, _, folder = os.environ.get("REFLEXBOX_DEBUGPY", "").partition(":")
    if port and not any(helper in word for word in sys.orig_argv for helper in HELPERS):
        connect(folder, int(port))


if __name__ == "sitecustomize":
    start()
