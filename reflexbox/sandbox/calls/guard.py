from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.guard import verdicts
from reflexbox.wire.channel import Channel


async def judge(box: Box, channel: Channel, command: str, actions: dict[str, str]) -> dict[str, Any]:
    return verdicts.judge(command, actions)
