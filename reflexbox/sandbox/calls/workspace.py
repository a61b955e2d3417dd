"""The workspace as a whole. Its marks and checkpoints are with the orchestrator, out of the app's reach."""

import asyncio

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import Expected
from reflexbox.files.trees import Tree
from reflexbox.sandbox import scanning
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.whereabouts import Missing
from reflexbox.sandbox.workspace import mend_folder
from reflexbox.wire.channel import Channel

NAMED = 100


def _mend(box: Box) -> None:
    box.workspace.mend()
    mend_folder(box.state)
    mend_folder(box.home)


async def identify(box: Box, channel: Channel, wait: float) -> tuple[int, bool]:
    """The workspace's seal, once a write under way has ended, and whether it is empty."""
    async with box.workspace.turn:
        _mend(box)
        return box.workspace.seal, not box.workspace.seal and not any(box.workspace.root.iterdir())


async def scan(
    box: Box, channel: Channel, tracked: list[str], limits: list[int], wait: float
) -> tuple[Tree, list[str]]:
    """The project's files, and those that are too large to track."""
    async with box.workspace.turn:
        _mend(box)
        root, installed = box.workspace.root, box.installed.made
        found, left_out = await scanning.scan(root, tracked, limits[0], limits[1], installed)
        known = set(tracked)
        named = [name for number, name in enumerate(left_out) if number < NAMED or name in known]
        return await asyncio.to_thread(box.workspace.fingerprints, found), named


async def find(box: Box, channel: Channel, missing: Missing, wait: float) -> dict[str, str]:
    """Where those of the files that the last scan lacked went, if they are still in the workspace."""
    async with box.workspace.turn:
        return await asyncio.to_thread(box.whereabouts.find, missing, box.workspace.seen, box.installed.made)


async def send(box: Box, channel: Channel, paths: list[str]) -> None:
    await box.workspace.send(channel, paths)


async def receive(
    box: Box, channel: Channel, deleted: list[str], expected: Expected, limits: list[int], seal: int = 0
) -> list[str]:
    async with box.workspace.turn:
        _mend(box)
        await box.held.clear()
        return await box.workspace.receive(channel, deleted, expected, limits, seal=seal)


async def hold(box: Box, channel: Channel, name: str, limits: list[int]) -> None:
    """Unpack an upload, for `receive_over`."""
    async with box.workspace.turn:
        await box.held.hold(channel, name, limits)


async def holding(box: Box, channel: Channel) -> str | None:
    return box.held.name


async def receive_over(
    box: Box, channel: Channel, name: str, deleted: list[str], limits: list[int], seal: int
) -> list[str]:
    """Fill an empty workspace with the upload that is held, and these edits to it. Returns the edited files."""
    async with box.workspace.turn:
        _mend(box)
        if box.held.name != name or any(box.workspace.root.iterdir()):
            raise Problem(Code.NOT_FOUND, "This session cannot start from that upload. Send the whole project.")
        box.held.name = None
        written = await box.held.receive(channel, deleted, {}, limits)
        box.workspace.become(box.held.root, seal)
        return written
