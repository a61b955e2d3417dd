"""Loaded under --inject: HTTP in and out, the collector's pauses and the event loop's delay.

The link, logging's levels and `sys.reflexive` are those of library mode. Each hook waits for its module's import.
"""

from __future__ import annotations

import gc
import os
import sys
from collections import deque
from collections.abc import Callable
from functools import partial, wraps
from time import perf_counter
from typing import Any

from reflexbox_sdk import Reflexive, capture, loops
from reflexbox_sdk.link import link

from . import traffic

SAMPLE_SECONDS = 0.02
WINDOW_SECONDS = 2
SLOW_MS = 100
NOTABLE_GC_MS = 1
"""The youngest generation is collected thousands of times a second, so briefer pauses are only counted."""

_phases: deque[tuple[float, tuple[str, dict[str, int]]]] = deque(maxlen=10_000)
"""When each collection started and stopped, until the link next sends."""
_collecting_since = 0.0
_timed: set[object] = set()


def _watch_collector() -> None:
    """The callbacks are made of built-in functions alone.

    In one written in Python, the handler of a signal that came during the collection would run, and what it raises
    would be dropped: a Ctrl-C, an exit, a timeout.
    """
    last: dict[str, dict[str, int]] = {}
    noting = map(_phases.append, zip(iter(perf_counter, None), iter(last.popitem, None)))
    note = property(partial(next, noting))
    notes = type("Notes", (), {"start": note, "stop": note})()
    gc.callbacks.extend([last.__setitem__, partial(getattr, notes)])  # each is called with a phase and its facts
    os.register_at_fork(after_in_child=_phases.clear)
    link.before_sending = _read_phases


def _read_phases() -> None:
    for _ in range(len(_phases)):
        when, (phase, facts) = _phases.popleft()
        _collected(when, phase, facts)


def _collected(when: float, phase: str, facts: dict[str, int]) -> None:
    global _collecting_since
    if phase == "start":
        _collecting_since = when
        return
    ms = (when - _collecting_since) * 1000
    link.tally("gc", ms, False)
    if (ms >= NOTABLE_GC_MS or facts["generation"] == 2) and link.admits("gc", level := _level(ms)):
        link.record("gc", level, f"generation {facts['generation']}", {"ms": ms, "collected": facts["collected"]})


def _level(ms: float) -> str:
    return "debug" if ms < SLOW_MS else "warn"


class Delays:
    """How late a timer fires, for as long as a loop runs."""

    def __init__(self, loop: Any) -> None:
        self._loop = loop
        self._late: list[float] = []
        self._since = perf_counter()
        self._wait(self._since)

    def _wait(self, now: float) -> None:
        self._due = now + SAMPLE_SECONDS
        self.timer = self._loop.call_later(SAMPLE_SECONDS, self._sample)

    def _sample(self) -> None:
        now = perf_counter()
        self._late.append(max(0, now - self._due) * 1000)
        if now - self._since >= WINDOW_SECONDS:
            late, self._late, self._since = sorted(self._late), [], now
            data = {"p50_ms": late[len(late) // 2], "p99_ms": late[len(late) * 99 // 100], "max_ms": late[-1]}
            if link.admits("eventLoop", level := _level(late[-1])):
                link.record("eventLoop", level, "delay", data)
        self._wait(now)


def _time_loop(owner: Any, name: str, loop_of: Callable[[Any], Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def run(self: Any, *args: Any, **options: Any) -> Any:
        if (loop := loop_of(self)) in _timed or loop.is_closed():
            return original(self, *args, **options)
        loops.notice(loop)
        _timed.add(loop)
        delays = Delays(loop)
        try:
            return original(self, *args, **options)
        finally:
            delays.timer.cancel()
            _timed.discard(loop)

    setattr(owner, name, run)


def _hook_asyncio(asyncio: Any) -> None:
    _time_loop(asyncio.BaseEventLoop, "run_forever", lambda loop: loop)
    _time_loop(asyncio.Runner, "run", lambda runner: runner.get_loop())  # uvloop's own methods cannot be changed


HOOKS = {"logging": capture.levels, "asyncio": _hook_asyncio, **traffic.HOOKS}


def install() -> None:
    sys.reflexive = Reflexive()  # type: ignore[attr-defined]
    _watch_collector()
    if os.environ["REFLEXBOX_INJECT"] == "eval":
        from . import evaluate

        link.methods.update(evaluate=evaluate.evaluate, globals=evaluate.names)
        link.introduce(evaluates=True)
    link.start()
