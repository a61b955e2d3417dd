"""The workspace as a whole. Its marks and checkpoints are with the orchestrator, out of the app's reach."""

import asyncio

from reflexbox.sandbox import scanning
from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel
from reflexbox.wire.files import Tree
from reflexbox.wire.folder import Expected

NAMED = 100


def _mend(box: Box) -> None:
    """The app can remove any of our folders, or put something else in its place."""
    for folder in (box.workspace.root, box.state, box.home):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(parents=True, exist_ok=True)


async def scan(
    box: Box, channel: Channel, tracked: list[str], limits: list[int], wait: float
) -> tuple[Tree, list[str]]:
    """The project's files, and those that are too large to track."""
    _mend(box)
    found, left_out = await scanning.scan(box.workspace.root, tracked, limits[0], limits[1], box.installed.record.paths)
    known = set(tracked)
    named = [name for number, name in enumerate(left_out) if number < NAMED or name in known]
    return await asyncio.to_thread(box.workspace.fingerprints, found), named


async def send(box: Box, channel: Channel, paths: list[str]) -> None:
    for piece in box.workspace.pack(paths):
        await channel.send(piece)


async def receive(box: Box, channel: Channel, deleted: list[str], expected: Expected, limits: list[int]) -> list[str]:
    _mend(box)
    return await box.workspace.receive(channel, deleted, expected, limits)
