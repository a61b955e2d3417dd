"""An install on its way from the sandbox that made it to those that use it.

A stock is a folder beside the workspace, laid out as the sandbox itself is: `deps`, what the install added to
`workspace`, and its downloads in `home`. It gets there as a layer under the sandbox's files, or in an archive.
"""

import asyncio
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from reflexbox.errors import Code, Problem
from reflexbox.files.tar import PIECE_BYTES
from reflexbox.sandbox import disk
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.dependencies.installed import RECORD, move, remove, reused
from reflexbox.sandbox.git import plain_env
from reflexbox.sandbox.processes import Child, capture
from reflexbox.wire.channel import Channel


async def shelve(
    box: Box, channel: Channel, key: str, max_bytes: int, secrets: list[str], alone: bool, wait: float
) -> int:
    """Make a stock of the install, and return the bytes that it adds. With `alone`, all else in the sandbox goes.

    Downloads that hold one of the `secrets` are left out. Past `max_bytes`, so are all, and what was compiled.
    """
    stock, root = box.installed.shelve(key), box.workspace.root.parent
    for name in reused("home"):
        move(root / name, stock / name)
    for name in ("workspace", "home"):
        (stock / name).mkdir(exist_ok=True)
    for secret in secrets:
        await _run("bash", "-c", 'grep -rlZsF -e "$0" home | xargs -0r rm -f', secret, cwd=stock)
    if alone:
        stocks = box.installed.stocks()
        others = [path for path in root.iterdir() if path not in stocks]
        # An earlier stock lies in the base, where removing it frees nothing and is slow. So it is only spoilt.
        others += [path / box.installed.folder.name / RECORD for path in stocks if path != stock]
        await _run(
            "bash", "-c", 'rm -rf "$@" 2>/dev/null || { chmod -R u+rwX "$@"; rm -rf "$@"; }', "-", *others, cwd=root
        )
    if (size := await _size(stock)) > max_bytes:
        await _run("rm", "-rf", *reused("home"), *reused("deps", "compiled"), cwd=stock)
        size = await _size(stock)
    return size


async def send(box: Box, channel: Channel, key: str) -> None:
    if not (stock := box.installed.stock(key)).is_dir():
        raise Problem(Code.NOT_FOUND, "The cached install is gone.")
    source, sink = os.pipe()
    errors = bytearray()
    with open(source, "rb") as archive:
        with open(sink, "wb") as pipe:  # as its stdin, since a child's output is read however fast it comes
            # The downloads go last, so that no other file is a hard link to one of them.
            tar = ["bash", "-c", "exec tar -c ./deps ./workspace ./home >&0"]
            child = Child(tar, cwd=stock, env=plain_env(), stdin=pipe, stdout=errors.extend, stderr=errors.extend)
        while data := await asyncio.to_thread(archive.read, PIECE_BYTES):
            await channel.send(data)
    if await child.wait():
        raise _failed(errors)


async def receive(box: Box, channel: Channel, key: str, downloads: bool) -> None:
    """It is no stock until all of it has arrived."""
    source, sink = os.pipe()
    tar = ["tar", "-x", "--ignore-zeros", "--anchored", *([] if downloads else ["--exclude=./home/*"])]
    with tempfile.TemporaryDirectory(dir=box.state) as folder, open(source, "rb") as stdin:
        unpacking = asyncio.create_task(_run(*tar, cwd=Path(folder), stdin=stdin))
        unpacking.add_done_callback(lambda _: stdin.close())
        try:
            with suppress(BrokenPipeError), open(sink, "wb") as pipe:
                async for data in channel:
                    await asyncio.to_thread(pipe.write, data)
        finally:
            await unpacking
        await asyncio.to_thread(remove, stock := box.installed.stock(key))
        os.rename(folder, stock)


async def take(box: Box, channel: Channel, key: str, wait: float) -> Literal["taken", "lacking", "lacking and busy"]:
    """Make the stock this sandbox's install. One that is not busy loses nothing if it is started afresh."""
    if (box.installed.stock(key) / box.installed.folder.name / RECORD).exists():
        await asyncio.to_thread(box.installed.adopt, key)
        return "taken"
    import psutil

    beside_the_relay = len({*psutil.pids()} - {os.getpid(), *box.shells.waiting}) - 1
    used = beside_the_relay or box.app.status.state != "idle" or os.listdir("/tmp")
    return "lacking and busy" if used else "lacking"


async def _size(stock: Path) -> int:
    script = 'du -sk "$0" 2>/dev/null || { chmod -R u+rX .; du -sk "$0"; }'
    return int((await _run("bash", "-c", script, disk.own_part(stock), cwd=stock)).splitlines()[-1].split()[0]) << 10


async def _run(*argv: str | Path, cwd: Path, stdin: IO[bytes] | int = subprocess.DEVNULL) -> bytes:
    status, output, errors = await capture(argv, cwd=cwd, env=plain_env(), seconds=900, stdin=stdin)
    if status:
        raise _failed(errors)
    return output


def _failed(errors: bytes | bytearray) -> Problem:
    return Problem(Code.UNAVAILABLE, f"Moving the dependencies failed: {errors.decode(errors='replace')[-300:]}")
