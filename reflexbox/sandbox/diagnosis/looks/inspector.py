"""A Node process whose event loop is blocked hears no signal but SIGUSR1, which opens V8's inspector."""

import asyncio
import json
import re
import signal
from contextlib import closing, suppress

import psutil

SECONDS = 5
PORT = 9229
"""Unless the app has chosen another."""
ATTEND = 'process[Symbol.for("reflexbox.attend")]()'
"""The probe closes the inspector again."""
SAID = re.compile(r"^(Debugger (listening on ws:|attached\.)|For help, see: https://nodejs\.org/).*\n?", re.MULTILINE)
"""What Node prints meanwhile."""
UPGRADE = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: reflexbox\r\n"


def _ports(process: psutil.Process) -> set[int]:
    return {each.laddr.port for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN}


async def _get(port: int, path: str, headers: str = "") -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    await reader.readuntil(b"\r\n\r\n")
    return reader, writer


async def interrupt(process: psutil.Process) -> None:
    """Have its probe read the order, on top of whatever it is running."""
    with suppress(psutil.Error, OSError, EOFError):
        async with asyncio.timeout(SECONDS):
            before = _ports(process)
            process.send_signal(signal.SIGUSR1)
            while not (opened := _ports(process) - before):
                await asyncio.sleep(0.02)
            reader, writer = await _get(port := opened.pop(), "/json/list")
            with closing(writer):
                [target] = re.findall(r'"id": "(.+?)"', (await reader.readuntil(b"]")).decode())
            reader, writer = await _get(port, f"/{target}", UPGRADE)
            with closing(writer):
                text = json.dumps({"id": 1, "method": "Runtime.evaluate", "params": {"expression": ATTEND}}).encode()
                writer.write(bytes([0x81, 0x80 | len(text), 0, 0, 0, 0]) + text)  # one short frame, masked with zeros
                await reader.read(1)
