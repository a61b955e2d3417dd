"""A person's shell, on a pseudo-terminal."""

import asyncio
import os
import signal
import termios
from contextlib import suppress

from reflexbox.sandbox import endings
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.processes import Child
from reflexbox.wire.channel import CHUNK, Channel

# A session's leader takes as its controlling terminal the first one that it opens. Ctrl-C and jobs depend on that.
ON_TERMINAL = 'exec bash "$@" <>"$0" >&0 2>&0'
END_OF_INPUT = b"\x04"

_terminals: dict[str, int] = {}


async def run(
    box: Box, channel: Channel, name: str, size: tuple[int, int], term: str, command: str | None, env: dict[str, str]
) -> int:
    """Carries keys in and the screen out, and returns the shell's exit code."""
    box.workspace.root.mkdir(parents=True, exist_ok=True)
    master, slave = os.openpty()
    os.set_blocking(master, False)
    _terminals[name] = master
    tasks: list[asyncio.Task[None]] = []
    child = None
    try:
        termios.tcsetwinsize(master, size)
        child = Child(
            ["bash", "-c", ON_TERMINAL, os.ttyname(slave), *(["-c", command] if command else ["-i"])],
            cwd=box.workspace.root,
            env=box.environment(env) | {"TERM": term},
            stdout=len,
            stderr=len,
        )
        tasks = [asyncio.create_task(_show(master, channel, child)), asyncio.create_task(_type(channel, master))]
        await tasks[0]
        return endings.exit_code(child.status or 0)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if child and child.status is None:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGHUP)
        del _terminals[name]
        os.close(slave)
        os.close(master)


async def resize(box: Box, channel: Channel, name: str, size: tuple[int, int]) -> None:
    if name in _terminals:
        termios.tcsetwinsize(_terminals[name], size)


async def _show(master: int, channel: Channel, child: Child) -> None:
    """Until the shell has ended and the terminal is empty. A job in the background must not hold the call open."""
    loop, stirred = asyncio.get_running_loop(), asyncio.Event()
    ending = asyncio.create_task(child.wait())
    ending.add_done_callback(lambda _: stirred.set())
    try:
        while True:
            try:
                await channel.send(os.read(master, CHUNK))
            except BlockingIOError:
                if ending.done():
                    return
                stirred.clear()
                loop.add_reader(master, stirred.set)
                await stirred.wait()
                loop.remove_reader(master)
    finally:
        loop.remove_reader(master)
        ending.cancel()


async def _type(channel: Channel, master: int) -> None:
    async for keys in channel:
        while keys:
            try:
                keys = keys[os.write(master, keys) :]
            except BlockingIOError:  # a long paste, which the program has yet to read
                await asyncio.sleep(0.01)
    with suppress(BlockingIOError):
        while True:  # piped input has ended, and each program that reads on must be told so
            await asyncio.sleep(0.2)
            os.write(master, END_OF_INPUT)
