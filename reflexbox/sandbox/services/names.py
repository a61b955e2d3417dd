"""A name server for the sandbox's loopback, by which a compose file's `db` leads to the service."""

import asyncio
import struct
from collections.abc import Container
from contextlib import suppress
from typing import Any

HEADER = struct.Struct(">HHHHHH")
FOUND, NO_SUCH_NAME = 0x8580, 0x8583
ADDRESS = b"\0\1"
LOOPBACK = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4\x7f\0\0\1"
"""A record for the name in the question: 127.0.0.1, not to be cached."""


def answer(query: bytes, known: Container[str]) -> bytes:
    labels, at = [], HEADER.size
    while size := query[at]:
        labels.append(query[at + 1 : at + 1 + size].decode("latin-1").lower())
        at += 1 + size
    found = ".".join(labels) in known
    record = LOOPBACK if found and query[at + 1 : at + 3] == ADDRESS else b""
    header = HEADER.pack(HEADER.unpack_from(query)[0], FOUND if found else NO_SUCH_NAME, 1, bool(record), 0, 0)
    return header + query[HEADER.size : at + 5] + record


class Names(asyncio.DatagramProtocol):
    def __init__(self) -> None:
        self.known: set[str] = set()
        self._transport: asyncio.DatagramTransport | None = None

    async def serve(self, names: set[str]) -> None:
        self.known = names
        if names and not self._transport:
            loop = asyncio.get_running_loop()
            self._transport, _ = await loop.create_datagram_endpoint(lambda: self, ("127.0.0.1", 53))

    def datagram_received(self, data: bytes, addr: Any) -> None:
        with suppress(IndexError):
            assert self._transport
            self._transport.sendto(answer(data, self.known), addr)
