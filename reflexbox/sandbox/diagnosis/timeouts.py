"""A command that brings its own `timeout` is looked at too. That program is held up for as long as the look takes."""

import asyncio
import re
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil

from reflexbox.sandbox.diagnosis.looks import gocover
from reflexbox.sandbox.diagnosis.looks.probed import is_alive
from reflexbox.sandbox.processes import Child, has_signal

CALLED = re.compile(
    r"(?<![\w-])timeout\b(?:\s+(?:-[ks]|--kill-after|--signal)\s+\S+|\s+-\S+)*+\s+(\d*\.?\d+)([smhd]?)\s"
)
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
AHEAD_SECONDS = 2
"""How long before its time is up it is stopped. Its alarm then stays pending."""
SEARCH_SECONDS, GLANCE_SECONDS = 0.25, 0.02


def readable(command: str, env: dict[str, str]) -> dict[str, str]:
    """`env`, for a command that may be looked at. Go's own dump would end the program, so Delve has to read it."""
    is_wanted = CALLED.search(command) and gocover.ONLY_RUNS.match(command) and "flags=" not in env.get("GOFLAGS", "")
    return gocover.with_flags(env, *gocover.READABLE) if is_wanted else env


@asynccontextmanager
async def expiry(child: Child) -> AsyncIterator[None]:
    """Waits until a `timeout` among the command's processes is due, and lets it kill only after the block."""
    while True:
        await asyncio.sleep(SEARCH_SECONDS)
        for process in filter(_is_nearly_due, child.tree()):
            try:
                _send(process, signal.SIGSTOP)
                if await _expires(process):
                    yield
                    return
            finally:
                _send(process, signal.SIGCONT)


def _is_nearly_due(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        called = process.name() == "timeout" and CALLED.search(" ".join(process.cmdline()))
        # It sets its alarm between starting its program and going to sleep.
        if called and process.children() and process.status() == psutil.STATUS_SLEEPING:
            seconds = float(called[1]) * UNITS[called[2]]
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - (process.create_time() - psutil.boot_time())
            return seconds > 0 and abs(seconds - age) < AHEAD_SECONDS
    return False


async def _expires(process: psutil.Process) -> bool:
    """False as soon as its program has ended."""
    with suppress(psutil.Error, TimeoutError):
        async with asyncio.timeout(2 * AHEAD_SECONDS):
            while any(map(is_alive, process.children())):
                if has_signal(process.pid, "ShdPnd", signal.SIGALRM):
                    return True
                await asyncio.sleep(GLANCE_SECONDS)
    return False


def _send(process: psutil.Process, number: int) -> None:
    with suppress(psutil.Error):
        process.send_signal(number)
