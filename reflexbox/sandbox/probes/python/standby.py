"""A copy of the process from before its first test, which runs tests on changed code. See `looks/standby.py`."""

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import posix
import sys

from . import channel, crashes, orders, stacks, swapping, tests
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NAME = b"reflexbox-trial"
LARGEST, SPARE_MEMORY = 2**29, 2**30
"""The most bytes of a process that is copied, and how many more a trial may map."""
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER = 1, 22, 38, 2


def start(key: str, run: "Callable[[list[str]], object]") -> None:
    """The copy is no child of this process, and has none of its pipes, so nothing waits for it."""
    if _memory()[1] > LARGEST:
        return
    with sys.modules["warnings"].catch_warnings(record=True):  # of a fork beside other threads
        sys.modules["warnings"].simplefilter("ignore")
        PACKAGE.is_standby = True
        child = posix.fork()
    if child:
        PACKAGE.is_standby = False
        posix.waitpid(child, 0)
        return
    try:
        posix.setsid()
        with open("/proc/self/comm", "wb") as name:
            name.write(NAME)
        _let_go()
        connection = _socket.socket(_socket.AF_UNIX)
        connection.setblocking(True)
        connection.connect(channel.ADDRESS)
        _tell(connection, {"kind": "standby", "key": key})
        if not posix.fork():
            _serve(connection, run)
    finally:
        _die()


def _die() -> None:
    """With none of the runner's reports or the app's handlers."""
    _signal.raise_signal(_signal.SIGKILL)


def _memory() -> "list[int]":
    """The bytes that are mapped, and those that are resident."""
    with open("/proc/self/statm", "rb") as pages:
        return [int(each) * posix.sysconf("SC_PAGE_SIZE") for each in pages.read().split()[:2]]


def _tell(connection: "Any", message: "dict[str, Any]") -> None:
    connection.sendall(channel.encode(message).encode() + b"\n")


def _let_go() -> None:
    """Of all that it could write to, but for files with no name, such as pytest keeps the output in."""
    null = posix.open(os.devnull, os.O_RDWR)
    for name in posix.listdir("/proc/self/fd"):
        link = f"/proc/self/fd/{name}"
        if not posix.access(link, 0):  # the listing's own
            continue
        if not os.path.isfile(link) or (posix.stat(link).st_nlink and posix.lstat(link).st_mode & 0o200):
            posix.dup2(null, int(name))


def _serve(connection: "Any", run: "Callable[[list[str]], object]") -> None:
    orders.abandon()
    sys.settrace(None)
    sys.dont_write_bytecode = True
    with open(connection.fileno(), "rb", closefd=False) as lines:
        lines.peek()  # the command has the cores to itself until then
        json, *_ = map(__import__, ("json", "select", "ctypes", "resource"))
        functions = swapping.own_functions()
        gc.freeze()
        for order in map(json.loads, lines):
            source, sink = posix.pipe()
            if not (child := posix.fork()):
                try:
                    connection.close()
                    _confine(bytes.fromhex(order["filter"]))
                    swapping.swap(order["file"], order["source"], functions)
                    _report_to(sink)
                    run(order["tests"])
                finally:
                    _die()
            posix.setpgid(child, child)
            posix.close(sink)
            told = _read(source, PACKAGE.now() + order["seconds"])
            posix.killpg(child, _signal.SIGKILL)
            _tell(connection, {"kind": "trial", "outcomes": told.split(b"\n")[:-1]})
            posix.waitpid(child, 0)


def _read(source: int, deadline: float) -> bytes:
    told, select = bytearray(), sys.modules["select"].select
    while select([source], [], [], max(0, deadline - PACKAGE.now()))[0] and (more := posix.read(source, 2**16)):
        told += more
    posix.close(source)
    return bytes(told)


def _report_to(sink: int) -> None:
    """A line for each test: its name and its first failure, which is empty if it passed."""
    failures: list[dict[str, object]] = []

    def fail(error: "Any", name: str) -> None:
        told: dict[str, object] = {"type": type(error).__name__, "message": "", "lines": []}
        failures.append(told)
        frames = sys.modules["traceback"].walk_tb(error.__traceback__)
        told["lines"] = [line for frame, line in frames if stacks.is_own(frame.f_code.co_filename)][-20:]
        told["message"] = crashes.message_of(error)[:500]

    def turn(test: str, failed: bool) -> None:
        if test:
            posix.write(sink, channel.encode({"test": test, "failure": next(iter(failures), {})}).encode() + b"\n")
        failures.clear()

    tests.fail, tests.listeners[:] = fail, [turn]


def _confine(program: bytes) -> None:
    ctypes, resource, most = sys.modules["ctypes"], sys.modules["resource"], _memory()[0] + SPARE_MEMORY
    posix.setpgid(0, 0)
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    prctl, word, steps = ctypes.CDLL(None).prctl, ctypes.c_ulong, ctypes.create_string_buffer(program)
    described = (word * 2)(len(program) // 8, ctypes.addressof(steps))
    prctl(PR_SET_PDEATHSIG, word(_signal.SIGKILL))
    if prctl(PR_SET_NO_NEW_PRIVS, *map(word, (1, 0, 0, 0))) or prctl(PR_SET_SECCOMP, word(FILTER), described):
        _die()
