"""A command's seconds are for the project's code, not for its compiler or for a machine that is slow to start it."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from reflexbox.sandbox.diagnosis.looks.attached import is_building
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.shells import BUILD_SECONDS

START_SECONDS = 0.5
"""Of CPU time."""


async def wait_for(child: Child, seconds: float, is_futile: Callable[[], bool], *, spares_start: bool) -> float:
    """Waits for it to end, unless that `is_futile`, and returns how long it was compiling or starting."""
    began = ticked = time.monotonic()
    building = 0.0
    while (left := seconds + building - (ticked - began)) > 0 and await child.wait(min(left, 0.25)) is None:
        if is_futile():
            break
        is_early = is_building(child) or (spares_start and _is_starting(child))
        passed, ticked = time.monotonic() - ticked, time.monotonic()
        building += passed if is_early and building < BUILD_SECONDS else 0
    return building


def _is_starting(child: Child) -> bool:
    """Whether it has hardly run yet, and waits for a core or the disk. On a busy machine that can take seconds."""
    with suppress(psutil.Error):
        is_ready = any(each.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for each in child.tree())
        return is_ready and child.cpu_seconds() < START_SECONDS
    return False
