import itertools
import tempfile

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.git import SYNCED, Git
from reflexbox.sandbox.syncing import take_in, unpack
from reflexbox.sandbox.workspace import readable
from reflexbox.wire.channel import Channel


async def compare(box: Box, channel: Channel, host: dict[str, str]) -> tuple[list[str], list[str]]:
    """Given the host's fingerprints: the files to send, and those that it has deleted."""
    known = await Git(box).files(SYNCED) or {}
    return [name for name in host if host[name] != known.get(name)], [name for name in known if name not in host]


async def receive(
    box: Box, channel: Channel, deleted: list[str], max_bytes: int, max_files: int
) -> dict[str, list[str]]:
    """Nothing is touched until the whole archive has arrived."""
    box.workspace.root.mkdir(parents=True, exist_ok=True)
    box.state.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=box.state) as spool:
        async for data in channel:
            spool.write(data)
        spool.seek(0)
        files = itertools.chain(((name, None) for name in deleted), unpack(box, spool, max_bytes, max_files))
        report = await take_in(box, files)
    return {outcome: list(map(readable, names)) for outcome, names in report.items()}
