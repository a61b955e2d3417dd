"""Carries out a diagnosis's order. `sandbox/diagnosis` describes the order, and what is sent back."""

import atexit
import os
import sys

from . import channel, stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PACKAGE: "Any" = sys.modules[__name__.partition(".")[0]]
TICK_SECONDS = 0.005
BATCH = 50
"""Items in one message."""

_taken: object = None


def tell(sight: "dict[str, list[Any]]", done: bool = False) -> None:
    for name, items in sight.items():
        for start in range(0, len(items), BATCH):
            channel.send({"kind": "sight", name: items[start : start + BATCH]})
    channel.send({"kind": "sight", "done": int(done)})


def _read(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read().split(" ", 3)
    except OSError:
        return []


def attend(path: str) -> None:
    """On the main thread, from a signal's handler or as the process starts."""
    global _taken
    number, symptom, phase, stacks.root = order = _read(path)
    if phase == "look":
        tell({})
    if _taken == (number, os.getpid()) or (symptom, phase) == ("stuck", "watch"):
        return
    _taken = number, os.getpid()
    __import__(name := f"{PACKAGE.__name__}.{symptom}")
    if symptom == "stuck":  # at once, since a thread may never get the interpreter's lock
        tell(sys.modules[name].look(), done=True)
    else:
        Watch(sys.modules[name].Watcher(), path, order)


class Watch:
    """Ticks a watcher on a thread of its own, until the order changes or the process ends."""

    def __init__(self, watcher: "Any", path: str, order: list[str]) -> None:
        self._watcher, self._path, self._order, self._pid = watcher, path, order, os.getpid()
        self._open, self._over = [True], False
        atexit.register(self._at_exit)
        tell({})
        PACKAGE.start_thread(self._run, ())

    def _run(self) -> None:
        stacks.ours.add(PACKAGE.thread_id())
        try:
            while self._open and self._order[2] == "watch" and _read(self._path) == self._order:
                if news := self._watcher.tick():
                    tell(news)
                PACKAGE.sleep(TICK_SECONDS)
        finally:
            self._finish()
            stacks.ours.discard(PACKAGE.thread_id())

    def _finish(self) -> None:
        try:
            self._open.pop()
        except IndexError:  # the other thread was first
            return
        try:
            tell(self._watcher.finish(), done=True)
        except Exception as error:
            tell({"unseen": [f"The Python probe failed: {error!r}"]}, done=True)
        finally:
            self._over = True
            atexit.unregister(self._at_exit)

    def _at_exit(self) -> None:
        if self._pid == os.getpid():
            self._finish()
            while not self._over:
                PACKAGE.sleep(TICK_SECONDS)
