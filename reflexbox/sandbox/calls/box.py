from dataclasses import asdict
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel


async def greet(box: Box, channel: Channel, max_log_bytes: int, max_disk_bytes: int) -> dict[str, Any]:
    box.log.max_bytes = max_log_bytes
    box.disk.limit(max_disk_bytes)
    return asdict(box.app.status)


async def events(box: Box, channel: Channel, after: int, wait: float) -> list[dict[str, Any]]:
    return await box.journal.read(after, wait)
