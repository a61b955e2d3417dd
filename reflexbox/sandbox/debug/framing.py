"""The Debug Adapter Protocol's framing, with no I/O: a `Content-Length` header, then that many bytes of JSON."""

import json
import re
from typing import Any

MAX_BYTES = 32 * 2**20
MAX_HEADER_BYTES = 256
# Strict about the first line, so that an HTTP request from a web page can never pass for a message.
HEADER = re.compile(rb"Content-Length: ?(\d{1,12})(?:\r\n[^\r\n]+)*")


class FramingError(Exception):
    pass


def encode(message: dict[str, Any]) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[dict[str, Any]]:
        """The messages that `data` completes."""
        self._buffer += data
        messages: list[dict[str, Any]] = []
        while (end := self._buffer.find(b"\r\n\r\n", 0, MAX_HEADER_BYTES)) >= 0:
            header = HEADER.fullmatch(bytes(self._buffer[:end]))
            if not header or int(header[1]) > MAX_BYTES:
                raise FramingError("a header has no usable Content-Length")
            start, stop = end + 4, end + 4 + int(header[1])
            if len(self._buffer) < stop:
                return messages
            messages.append(_parse(self._buffer[start:stop]))
            del self._buffer[:stop]
        if len(self._buffer) >= MAX_HEADER_BYTES:
            raise FramingError("a header does not end")
        return messages


def _parse(body: bytearray) -> dict[str, Any]:
    try:
        message = json.loads(body.decode(errors="replace"))
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise FramingError("a message is not a JSON object")
    return message
