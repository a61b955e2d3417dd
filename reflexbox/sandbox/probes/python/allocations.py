"""Turns tracemalloc on, but not for the imports with which a program starts. They would take thirty times as long."""

import _tracemalloc
import sys

from . import stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IMPORTLIB: "Any" = sys.modules["_frozen_importlib"]
FRAMES = 30
NEAR = 5
"""An allocation is the project's if one of so many innermost frames is."""
SPARE_BYTES = 50_000
"""A pause forgets all that was traced. So there are no more, once that would cost this much of the project's."""


class Tracing:
    def __init__(self) -> None:
        self._is_ours = not _tracemalloc.is_tracing()
        self._load, self._spare, self._is_over = IMPORTLIB._find_and_load, SPARE_BYTES, False
        if self._is_ours:
            IMPORTLIB._find_and_load = self._paused_load
        _tracemalloc.start(FRAMES)

    def stop(self) -> None:
        self._is_over, IMPORTLIB._find_and_load = True, self._load
        if self._is_ours:
            _tracemalloc.stop()

    def _paused_load(self, *args: object) -> object:
        if not self._may_pause():
            return self._load(*args)
        _tracemalloc.stop()
        try:
            return self._load(*args)
        finally:
            if not self._is_over:
                _tracemalloc.start(FRAMES)

    def _may_pause(self) -> bool:
        """Not beside other threads, which may be at work, and in which a stop can crash Python before 3.13.2."""
        if self._spare < 0 or not _tracemalloc.is_tracing() or len(sys._current_frames().keys() - stacks.ours) > 1:
            return False
        traces = _tracemalloc._get_traces()
        self._spare -= sum(
            size for _, size, trace, *_ in traces if any(stacks.is_own(file) for file, _ in trace[:NEAR])
        )
        return self._spare >= 0
