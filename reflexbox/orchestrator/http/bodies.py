"""Reads a body twice, and refuses JSON so deep that it would overflow the stack of what checks, stores or shows it."""

import re
from array import array
from collections import deque
from contextlib import suppress
from itertools import accumulate

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope

from reflexbox.errors import Code, Problem

MAX_BODY = 8 * 2**20
MAX_NESTING = 64
STRING = re.compile(rb'"[^"]*"?')
STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
OTHERS = bytes(set(range(256)) - set(b"[{]}"))


class Replay:
    """Keeps a small body to be read again. The gate reads it, and so does a route before it looks for its session."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._read: list[Message] = []
        self._again = deque[Message]()
        self._room = MAX_BODY

    async def __call__(self) -> Message:
        if self._again:
            return self._again.popleft()
        message = await self._receive()
        if self._room >= 0 and message["type"] in ("http.request", "websocket.connect"):
            self._read.append(message)
            self._room -= len(message.get("body", b""))
        return message

    def rewind(self) -> None:
        self._again = deque(self._read)


def too_deep(body: bytes) -> bool:
    if body.count(b"[") + body.count(b"{") <= MAX_NESTING:
        return False
    brackets = STRING.sub(b"", body.replace(b"\\\\", b"").replace(b'\\"', b"")).translate(STEPS, OTHERS)
    return any(map(MAX_NESTING.__lt__, accumulate(array("b", brackets))))


async def checked(scope: Scope, receive: Receive) -> Receive:
    """Reads a body of bounded length whole, and gives it out again."""
    replay = Replay(receive)
    with suppress(ClientDisconnect):  # the route meets it too
        if too_deep(await Request(scope, replay).body()):
            raise Problem(Code.TOO_LARGE, f"The body's JSON is nested more than {MAX_NESTING} levels deep.")
    replay.rewind()
    return replay
