"""Coroutines run on the app's own event loop, which its connections and locks belong to."""

from __future__ import annotations

import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_seen: list[AbstractEventLoop] = []
_blocked: list[AbstractEventLoop | None] = []


def _here() -> AbstractEventLoop | None:
    events = sys.modules.get("asyncio.events")
    return events._get_running_loop() if events else None


def notice(loop: AbstractEventLoop | None = None) -> None:
    """Remember a loop of the app's; by default, this thread's."""
    if (loop := loop or _here()) and loop not in _seen:
        _seen[:] = [*(each for each in _seen if not each.is_closed()), loop]


@contextmanager
def blocking() -> Iterator[None]:
    """This thread's loop stands still until the agent answers, so the agent's calls must not be put on it."""
    _blocked.append(loop := _here())
    try:
        yield
    finally:
        _blocked.remove(loop)


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Its result, from a thread that has no loop."""
    import asyncio

    loop = next((each for each in _seen if each.is_running() and each not in _blocked), None)
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result() if loop else asyncio.run(coroutine)
