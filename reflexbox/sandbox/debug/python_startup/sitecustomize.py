"""Connects every Python process of the app to the supervisor's debugger before any of its code runs.

It is found through PYTHONPATH, so it also reaches `python -m`, console scripts and the children of a reloader. It runs
in the app's own Python, 3.8 or newer, and speaks to the supervisor directly, with no adapter process between.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import SimpleNamespace
from typing import Any

HELPERS = ("multiprocessing.resource_tracker", "multiprocessing.semaphore_tracker")
STANDARD = os.path.dirname(os.__file__)
PATCHED_EARLY = ("ssl", "http", "urllib", "xmlrpc", "socketserver", "asyncio", "selectors")
"""What gevent must find unloaded, since these keep hold of what it replaces."""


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


def start_at_once(pydevd: Any) -> None:
    """debugpy would describe every installed package to a log that is off, and sleep 0.1 s once it has connected."""
    sys.modules["debugpy.common.log"].describe_environment = lambda header: None  # type: ignore[attr-defined]
    initialize, clock = pydevd.PyDB.initialize_network, pydevd.time

    def initialize_network(*given: Any, **options: Any) -> None:
        pydevd.time = SimpleNamespace(time=clock.time, sleep=lambda seconds: None)
        try:
            initialize(*given, **options)
        finally:
            pydevd.time = clock

    pydevd.PyDB.initialize_network = initialize_network


def keep_quiet(log: Any) -> None:
    """debugpy complains on the app's stderr of a thread that has only just started."""
    critical = log.critical
    log.critical = lambda text="", *rest: None if "_get_related_thread" in text else critical(text, *rest)


def follow_forks_only(monkey: Any) -> None:
    """A new interpreter connects through this file, so no command line needs rewriting."""
    monkey.patch_new_process_functions = lambda: monkey.monkey_patch_os("fork", monkey.create_fork)
    unheard = os.forkpty

    def forkpty() -> tuple[int, int]:
        """debugpy does not know of it. The child would go on with its parent's step, and wait there for ever."""
        pid, terminal = unheard()
        if not pid:
            sys.settrace(None)
            monkey._on_forked_process(setup_tracing=False)
        return pid, terminal

    os.forkpty = forkpty


def stop_when_uncaught(pydevd: Any) -> None:
    """Before 3.12 debugpy watches for that in the first frame that it meets, which is this file's and not the app's."""
    report = sys.excepthook

    def excepthook(*details: Any) -> None:
        if debugger := pydevd.get_global_debugger():
            debugger.trigger_exception_handler(details)
        report(*details)

    sys.excepthook = excepthook


def pass_over_the_handled(pydevd: Any) -> None:
    """An error can leave the whole stack and still be handled: by a greenlet's parent, or by Python as it starts.

    It then asks each import hook about the script's path, and one that does not know it raises.
    """
    stop = pydevd.PyDB.do_stop_on_unhandled_exception

    def stop_unless_handled(self: object, thread: object, frame: Any, *rest: Any) -> None:
        greenlet = sys.modules.get("greenlet")
        is_hook = any(getattr(hook, "__code__", None) is frame.f_code for hook in sys.path_hooks)
        if not (is_hook or (greenlet and greenlet.getcurrent().parent is not None)):
            stop(self, thread, frame, *rest)

    pydevd.PyDB.do_stop_on_unhandled_exception = stop_unless_handled


def leave_coverage_off() -> None:
    """Before 3.12 it would take the debugger's trace function, and a project's settings often turn it on."""
    if importlib.util.find_spec("pytest_cov") and not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ["PYTEST_ADDOPTS"] = f"{os.environ.get('PYTEST_ADDOPTS', '')} --no-cov"


def connect(folder: str, port: int) -> None:
    here, known, path = [os.path.dirname(__file__)], set(sys.modules), list(sys.path)
    green = importlib.util.find_spec("gevent")
    os.environ.update({"GEVENT_SUPPORT": "True"} if green else {})
    sys.path.sort(key=lambda entry: not entry.startswith(STANDARD) or "-packages" in entry)
    try:
        debugpy = load("debugpy", [folder])
        importlib.import_module("debugpy.server.api")  # which loads the parts that are adjusted here
        pydevd = importlib.import_module("pydevd")
        start_at_once(pydevd)
        debugpy.configure(subProcess=True)
        looking, threads = load("reflexbox_looking", here), load("reflexbox_threads", here)
        send_at_once(pydevd)
        keep_quiet(pydevd.pydev_log)
        pass_over_the_handled(pydevd)
        raising = load("reflexbox_raising", here)
        raising.tell_what_was_caught(pydevd)
        if hasattr(sys, "monitoring"):
            raising.stop_in_the_caller(pydevd)
        else:
            load("reflexbox_leaving", here).stop_in_the_caller(pydevd)
            stop_when_uncaught(pydevd)
            leave_coverage_off()
        follow_forks_only(importlib.import_module("_pydev_bundle.pydev_monkey"))
        looking.look_without_running()
        evaluating = load("reflexbox_evaluating", here)
        evaluating.evaluate_like_a_repl()
        load("reflexbox_awaiting", here).await_on_the_paused_loop()
        evaluating.judge_conditions_in_their_scope(pydevd)
        load("reflexbox_turns", here).stop_in_turn(pydevd)
        threads.pause_whatever_blocks()
        threads.look_into_blocked_threads()
        threads.step_into_own_code()
        debugpy.connect(("127.0.0.1", port))
        debugpy.wait_for_client()
        if green:
            threads.follow_the_apps_threads()
        load("reflexbox_unmocked", here).keep_own_modules((os.path.dirname(debugpy.__file__), *here))
    finally:
        sys.path[:] = path
        os.environ.pop("GEVENT_SUPPORT", None)  # a child may be another Python
    forget_imports(set(sys.modules) - known, PATCHED_EARLY if green else ())


def forget_imports(loaded: set[str], also: tuple[str, ...]) -> None:
    """The debugger's imports must not stand in for the project's modules of the same names, such as `code`."""
    first = os.path.dirname(os.path.realpath(sys.argv[0])) if os.path.isfile(sys.argv[0]) else os.getcwd()
    folders = [first, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    tops, find = {name.partition(".")[0] for name in loaded}, importlib.machinery.PathFinder.find_spec
    own = {top for top in tops - {*sys.builtin_module_names} if getattr(find(top, folders), "origin", None)}
    hidden = {top for top in own if find(top, [STANDARD])}.union(also)
    for name in loaded:
        if name.partition(".")[0] in hidden:
            sys.modules.pop(name, None)


def _command_line() -> str:
    if hasattr(sys, "orig_argv"):
        return " ".join(sys.orig_argv)
    with open("/proc/self/cmdline", errors="replace") as words:  # before Python 3.10
        return words.read()


def start() -> None:
    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    sys.path[:] = [folder for folder in sys.path if folder != here]
    load("sitecustomize", later)  # the one that this file hides
    port, _, folder = os.environ.get("REFLEXBOX_DEBUGPY", "").partition(":")
    if port and not any(helper in _command_line() for helper in HELPERS):
        connect(folder, int(port))


if __name__ == "sitecustomize":
    start()
