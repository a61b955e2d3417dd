"""Carries out a diagnosis's order. `sandbox/diagnosis` describes the order, and what is sent back."""

from __future__ import annotations

import atexit
import os
import posix
import sys
from _io import FileIO

from . import channel, stacks, workers
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TICK_SECONDS = 0.005
HOLD_TICKS = 1000
BATCH_BYTES = 2**17
"""A message ends with the item that passes this. One test of a large project runs thousands of lines."""

_taken: tuple[str, int] | None = None
_watch: Watch | None = None


def _send(sight: dict[str, list[Any]]) -> None:
    for name, items in sight.items():
        batch, size = [], 0
        for count, item in enumerate(items, 1):
            batch.append(channel.encode(item).encode())
            size += len(batch[-1])
            if size > BATCH_BYTES or count == len(items):
                channel.send({"kind": "sight", name: batch})
                batch, size = [], 0


def tell(sight: dict[str, list[Any]], done: bool = False) -> None:
    _send({**sight, "modules": [{"file": file} for file in stacks.own_modules()]} if done else sight)
    channel.send({"kind": "sight", "done": int(done)})


def _read(path: str) -> list[str]:
    """Not with `open`, which a test may have mocked."""
    try:
        with FileIO(path) as file:
            return file.read().decode().split(" ", 3)
    except OSError:
        return []


def attend(path: str) -> None:
    """On the main thread, from a signal's handler or as the process starts."""
    global _taken, _watch
    if _is_about_to_exec():
        return
    number, symptom, phase, stacks.root = order = _read(path)
    if phase == "look" or symptom == "stuck":
        tell({})
    if not _taken:  # a pool's process ends in one of these ways, and neither calls what `atexit` has
        PACKAGE.precede(os, "_exit", lambda *_: _watch.end() if _watch else None)
        for name in ("execv", "execve"):  # the program that it becomes cannot report, and no kill must wait for that
            PACKAGE.precede(os, name, lambda *_, **__: _watch.end(is_replaced=True) if _watch else None)
        PACKAGE.precede(os, "kill", lambda pid, number: workers.before_signal(path, pid, number))
    if _taken != (number, posix.getpid()):
        _taken, cancelled, _watch = (number, posix.getpid()), _watch, None
        if cancelled:
            cancelled.end()
        _wait_for_release(f"{path}.hold")
        if symptom != "stuck":
            _watch = Watch(PACKAGE.part(symptom).Watcher(), path, order)
        elif phase == "watch":  # what ran and was raised tells why nothing came
            _watch = Watch(PACKAGE.part("history").Watcher(), path, order)
    elif symptom == "slow" and _watch:
        _watch.watcher.interrupted()
    if (symptom, phase) == ("stuck", "look"):  # on this thread, since another may never get the interpreter's lock
        if _watch:
            _watch.end()
        tell(PACKAGE.part("stuck").look(), done=True)


def _is_about_to_exec() -> bool:
    """`subprocess` runs Python in its fork if it has a `preexec_fn`."""
    if not _taken or _taken[1] == posix.getpid():
        return False
    return any(each.f_code.co_name == "_execute_child" for each in stacks.of_frame(sys._getframe())[:1])


def abandon() -> None:
    """In a copy of the process, which is not measured."""
    if _watch:
        _watch.watcher.finish()


def _wait_for_release(hold: str) -> None:
    for _ in range(HOLD_TICKS):
        if not posix.access(hold, 0):
            return
        PACKAGE.sleep(TICK_SECONDS)
    posix.unlink(hold)  # nothing came, so no other process should wait


class Watch:
    """Ticks a watcher on a thread of its own, until the order changes or the process ends."""

    def __init__(self, watcher: Any, path: str, order: list[str]) -> None:
        self.watcher, self._path, self._order, self._pid = watcher, path, order, posix.getpid()
        self._open, self._over, self._finisher = [True], False, 0
        self._is_replaced = False
        self._mark = workers.Mark(path, self._pid)
        self._mark.make()
        atexit.register(self.end)
        tell({})
        PACKAGE.start_thread(self._run, ())

    def _run(self) -> None:
        stacks.ours.add(PACKAGE.thread_id())
        try:
            while self._open and self._is_wanted():
                PACKAGE.sleep(TICK_SECONDS)
                if news := self.watcher.tick():  # before any file is read, which lets the app move on
                    tell(news)
        except Exception as error:
            _send({"unseen": [f"The rest of the run, since the Python probe failed: {error!r}"]})
        finally:
            self._finish()
            stacks.ours.discard(PACKAGE.thread_id())

    def _is_wanted(self) -> bool:
        return self._order[2] == "watch" and _read(self._path) == self._order and self._mark.state() < workers.ASKED

    def _finish(self) -> None:
        try:
            self._open.pop()
        except IndexError:  # the other thread was first
            return
        self._finisher = PACKAGE.thread_id()
        self._mark.advance(workers.REPORTING)
        is_wanted = _read(self._path)[:1] == self._order[:1]  # else a report would be taken for the next diagnosis's
        try:
            if is_wanted and not (self._is_replaced and self._order[1] == "growing"):
                _send(self.watcher.finish())
            else:
                getattr(self.watcher, "cancel", self.watcher.finish)()
        except Exception as error:
            _send({"unseen": [f"The Python probe failed: {error!r}"]})
        finally:
            if is_wanted and self._order[1] != "stuck":  # which has its look still to come
                tell({}, done=True)
            self._over = True
            self._mark.remove()
            atexit.unregister(self.end)

    def end(self, is_replaced: bool = False) -> None:
        if self._pid == posix.getpid():
            self._is_replaced = is_replaced
            self._finish()
            while not self._over and self._finisher != PACKAGE.thread_id():  # as under a signal's handler
                PACKAGE.sleep(TICK_SECONDS)
