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


def interrupt_quietly(timeout: Any) -> None:
    """debugpy ends a hanging expression on the main thread with SIGINT, which a server takes as an order to exit."""
    import signal
    import threading

    def interrupt(*_: object) -> None:
        raise TimeoutError("the expression ran too long, and was interrupted")

    def callback() -> Any:
        if threading.current_thread() is not threading.main_thread():
            return for_other_threads()
        main = threading.get_ident()
        return lambda: signal.pthread_kill(main, signal.SIGVTALRM)

    signal.signal(signal.SIGVTALRM, interrupt)
    for_other_threads = timeout.create_interrupt_this_thread_callback
    timeout.create_interrupt_this_thread_callback = callback


def step_into_own_code(api: Any, names: Any) -> None:
    """Stepping in passes through a library's decorator to the project's function, while other steps may leave it."""
    request_step, own = api.PyDevdAPI.request_step, names.CMD_STEP_INTO_MY_CODE

    def step(self: object, debugger: object, thread: object, command: int) -> None:
        request_step(self, debugger, thread, own if command == names.CMD_STEP_INTO else command)

    api.PyDevdAPI.request_step = step


def part(name: str) -> Any:
    return importlib.import_module(f"_pydevd_bundle.pydevd_{name}")


def connect(folder: str, port: int) -> None:
    debugpy = load("debugpy", [folder])
    debugpy.configure(subProcess=True)  # which loads the parts that are adjusted here
    send_at_once(importlib.import_module("pydevd"))
    follow_forks_only(importlib.import_module("_pydev_bundle.pydev_monkey"))
    look_without_running(part("resolver"))
    interrupt_quietly(part("timeout"))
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
