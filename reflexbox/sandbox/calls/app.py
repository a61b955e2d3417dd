import asyncio
from dataclasses import asdict
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel


async def status(box: Box, channel: Channel, wait: float = 0) -> dict[str, Any]:
    """With `wait`, give the app that long to end, or to stop in the debugger."""
    await box.news.until(lambda: not box.app.alive or box.app.status.state == "paused", wait)
    return asdict(box.app.status)


async def built(box: Box, channel: Channel, wait: float) -> dict[str, Any]:
    """Give the app that long to get past `starting`."""
    await box.news.until(lambda: box.app.status.state != "starting", wait)
    return asdict(box.app.status)


async def start(
    box: Box, channel: Channel, launch: dict[str, Any], env: dict[str, str], first_line: int, debug: bool
) -> dict[str, Any]:
    # A caller that goes away must not leave the app half started.
    await asyncio.shield(box.runner.start(launch, env, first_line, debug))
    return asdict(box.app.status)


async def settle(box: Box, channel: Channel, wait: float) -> dict[str, Any]:
    return {"trouble": await box.runner.settle(wait), "warnings": box.runner.preparer.failures}


async def stop(box: Box, channel: Channel) -> dict[str, Any]:
    await asyncio.shield(box.runner.stop())
    return asdict(box.app.status)


async def write(box: Box, channel: Channel, text: str, end: bool = False, wait: float = 5) -> int:
    """Returns the number of the last log line before the input."""
    before = box.log.newest + len(box.log.unfinished)
    await box.runner.write(text.encode(), end, wait)
    return before
