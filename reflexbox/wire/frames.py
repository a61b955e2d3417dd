"""The frame format, with no I/O: a kind, a channel number, a length, then the payload."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

HEADER = struct.Struct(">BII")
MAX_PAYLOAD = 16 * 2**20


class ProtocolError(Exception):
    """The other end broke the rules, so nothing more that it sends can be trusted."""


class Kind(IntEnum):
    OPEN = 1
    """Starts a call on a new channel: JSON `[method, params]`."""
    DATA = 2
    END = 3
    """The sender has no more data; it may still receive."""
    CREDIT = 4
    """The sender has consumed this many bytes (a JSON number), so as many more may be sent."""
    RESULT = 5
    ERROR = 6
    """Fails the call: JSON `[code, message]`."""
    CANCEL = 7


class Frame(NamedTuple):
    kind: Kind
    channel: int
    payload: bytes = b""

    def encode(self) -> bytes:
        return HEADER.pack(self.kind, self.channel, len(self.payload)) + self.payload


class Decoder:
    """Turns bytes, however they are chopped, into frames."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        self._buffer += data
        while len(self._buffer) >= HEADER.size:
            kind, channel, size = HEADER.unpack_from(self._buffer)
            if not Kind.OPEN <= kind <= Kind.CANCEL:
                raise ProtocolError(f"unknown frame kind {kind}")
            if size > MAX_PAYLOAD:
                raise ProtocolError(f"a frame of {size} bytes is over the limit of {MAX_PAYLOAD}")
            end = HEADER.size + size
            if len(self._buffer) < end:
                return
            payload = bytes(self._buffer[HEADER.size : end])
            del self._buffer[:end]
            yield Frame(Kind(kind), channel, payload)
