"""LLDB crashes as it lays out some of Rust's types, ordinary enums among them. So values are read in a copy of it."""

import json
import os
import resource
import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

SECONDS = 10
"""For one copy, which may have been made while another thread held a lock; and for trying one thing at a time."""


def each_of(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """The result for each item, or None where it cannot be had. The program must be stopped."""
    if (results := _in_copy(lambda: list(map(work, items)))) is not None:
        return list(results)
    deadline = time.monotonic() + SECONDS
    return [_in_copy(partial(work, each)) if time.monotonic() < deadline else None for each in items]


def _in_copy(work: Callable[[], Any]) -> Any:
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGALRM):
                signal.signal(number, signal.SIG_DFL)
            signal.alarm(SECONDS)
            with open(writing, "w") as pipe:
                pipe.write(json.dumps(work()))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        text = pipe.read()
    return json.loads(text) if not os.waitpid(pid, 0)[1] and text else None
