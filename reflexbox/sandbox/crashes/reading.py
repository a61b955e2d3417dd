"""Finds the crashes that a runtime prints among all else that an app writes, however the pipe cuts it up."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from reflexbox.sandbox.crashes.stacks import FORMATS, Format

HINTS = (
    b"panic",
    b"fatal error: ",
    b"Unhandled exception",
    b"fail: ",
    b"crit: ",
    b"overflow",
    b"Fatal Python",
    b"DATA RACE",
)
"""Every first line holds one. Looking for them costs a flood far less than a regular expression would."""
START = re.compile("|".join(f"(?P<{name}>{each.start}).*" for name, each in FORMATS.items()).encode(), re.MULTILINE)
MAX_LINE_BYTES = 2**14
MAX_BYTES = 2**18
QUIET_SECONDS = 0.3
PATIENT_SECONDS = 10
"""For a crash with a known last line. Rust pauses to read its symbols."""


class Reader:
    def __init__(self, found: Callable[[dict[str, Any]], object]) -> None:
        self._found = found
        self._unfinished = b""
        self._format: Format | None = None
        self._text = bytearray()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_amid(self) -> bool:
        """Whether a crash has begun, and may not be whole yet."""
        return bool(self._format)

    def feed(self, data: bytes) -> None:
        lines, newline, rest = (self._unfinished + data).rpartition(b"\n")
        self._unfinished = rest[-MAX_LINE_BYTES:]
        lines += newline
        position = 0
        if any(hint in lines for hint in HINTS):
            for start in START.finditer(lines):
                self._collect(lines[position : start.start()])
                self._parse()
                self._format, position = FORMATS[str(start.lastgroup)], start.start()
        self._collect(lines[position:])

    def finish(self) -> None:
        self.feed(b"\n")
        self._parse()

    def _collect(self, lines: bytes) -> None:
        if not (self._format and lines):
            return
        self._text += lines[: MAX_BYTES - len(self._text)]
        if len(self._text) == MAX_BYTES or (self._format.end and self._format.end in lines):
            self._parse()
        elif not self._timer:  # from the first line, since an app that keeps printing is never quiet
            seconds = PATIENT_SECONDS if self._format.end else QUIET_SECONDS
            self._timer = asyncio.get_running_loop().call_later(seconds, self._parse)

    def _parse(self) -> None:
        if self._timer:
            self._timer.cancel()
        chosen, text = self._format, self._text.decode(errors="replace")
        self._format, self._text, self._timer = None, bytearray(), None
        if chosen and (report := chosen.parse([line[:4096].rstrip("\r") for line in text.split("\n")])):
            self._found(report)
