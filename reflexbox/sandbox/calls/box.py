import importlib
import os
from dataclasses import asdict
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.bundle import FIRST_NEEDS
from reflexbox.sandbox.planning import rehearse
from reflexbox.sandbox.processes import capture
from reflexbox.wire.channel import Channel

VERSION = 9
"""Of the calls that a supervisor answers. It outlives an upgrade of the server, which goes by this."""
INTERPRETERS = {"/opt/toolchain/bin/python3": "-c", "/opt/toolchain/bin/node": "-e"}
"""The image's own. A container's first run of one is slow, since none of its files has been read."""


async def stand_by(box: Box, channel: Channel, patience: float) -> None:
    """Be a spare, with what a session's start needs already loaded."""
    box.patience = patience
    for name in FIRST_NEEDS:
        importlib.import_module(name)
    rehearse()
    for program, flag in INTERPRETERS.items():
        if os.path.exists(program):
            await capture([program, flag, ""], cwd=box.home, env=box.probes.for_command({}), seconds=patience)


async def greet(box: Box, channel: Channel, max_log_bytes: int, max_disk_bytes: int) -> dict[str, Any]:
    box.patience = None
    box.log.max_bytes = max_log_bytes
    box.disk.limit(max_disk_bytes)
    return asdict(box.app.status) | {"version": VERSION}


async def events(box: Box, channel: Channel, after: int, wait: float) -> list[dict[str, Any]]:
    return await box.journal.read(after, wait)
