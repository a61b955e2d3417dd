"""The user's terminal, joined to a shell in the sandbox."""

import asyncio
import os
import secrets
import shutil
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.link.streams import channels
from reflexbox.wire.channel import CHUNK
from reflexbox.wire.peer import Peer
from reflexbox.wire.splice import relay


class Console:
    """Stdin and stdout as a `Duplex`."""

    def __init__(self) -> None:
        self._keys: asyncio.Queue[bytes] = asyncio.Queue(1)
        # A thread, because the event loop cannot watch a file, and would leave a shared terminal non-blocking.
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        keys = b"start"
        with suppress(Exception):  # the shell has ended
            while keys:
                keys = os.read(0, CHUNK)
                asyncio.run_coroutine_threadsafe(self._keys.put(keys), loop).result()

    async def receive(self) -> bytes:
        return await self._keys.get()

    async def send(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()

    def end(self) -> None:
        pass


@contextmanager
def raw_keys() -> Iterator[None]:
    """Every key, Ctrl-C included, goes to the sandbox as it is typed."""
    if not os.isatty(0):
        yield
        return
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, before)


def _size() -> tuple[int, int]:
    columns, rows = os.get_terminal_size(0) if os.isatty(0) else shutil.get_terminal_size()
    return rows, columns


async def _follow_size(server: Peer, name: str) -> None:
    resized = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGWINCH, resized.set)
    with suppress(Problem):
        while await resized.wait():
            resized.clear()
            await server.call("terminal.resize", name=name, size=_size())


def attach(client: Client, session: str, command: str | None) -> int:
    async def converse() -> int:
        name = secrets.token_hex(8)
        # An image knows only the common terminals, and every current one passes for this.
        term = "dumb" if os.environ.get("TERM", "dumb") == "dumb" else "xterm-256color"
        async with channels(client, session) as server:
            following = asyncio.create_task(_follow_size(server, name))
            code = await relay(Console(), server, "terminal.run", name=name, size=_size(), term=term, command=command)
            following.cancel()
        return int(code)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the terminal is put back
    with raw_keys():
        return asyncio.run(converse())
