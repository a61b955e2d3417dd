"""One end of a multiplexed stream. Either end may call the other."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.wire.channel import Channel
from reflexbox.wire.frames import MAX_PAYLOAD, Decoder, Frame, Kind, ProtocolError

MAX_CALLS = 512
MAX_UNSENT = 64 * 2**20

Read = Callable[[], Awaitable[bytes]]
Write = Callable[[bytes], Awaitable[None]]
Serve = Callable[[Channel, str, dict[str, Any]], Awaitable[Any]]

log = logging.getLogger(__name__)


def over_stream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[Read, Write]:
    async def write(data: bytes) -> None:
        writer.write(data)
        await writer.drain()

    return lambda: reader.read(2**18), write


def json_frame(kind: Kind, channel: int, value: Any) -> Frame:
    payload = json.dumps(value, separators=(",", ":")).encode()
    if len(payload) > MAX_PAYLOAD:
        raise Problem(Code.TOO_LARGE, f"The message is over {MAX_PAYLOAD >> 20} MiB. Ask for less at once.")
    return Frame(kind, channel, payload)


async def refuse(*_: object) -> None:
    """The `Serve` of an end that only asks."""
    raise Problem(Code.DENIED, "This end answers no calls.")


class Peer:
    """`name` is what errors call the other end. Exactly one end of a stream is its `dialer`."""

    def __init__(self, name: str, serve: Serve, *, dialer: bool) -> None:
        self.closed = False
        self._lost = f"The connection to {name} was lost."
        self.serve = serve
        self._parity = int(dialer)
        self._numbers = itertools.count(2 + self._parity, 2)
        self._channels: dict[int, Channel] = {}
        self._handlers: dict[int, asyncio.Task[None]] = {}
        self._outbox = bytearray()
        self._unsent = asyncio.Event()

    async def call(self, method: str, /, **params: Any) -> Any:
        with self.open(method, **params) as channel:
            return await channel.result()

    @contextmanager
    def open(self, method: str, /, **params: Any) -> Iterator[Channel]:
        """Start a call that also carries bytes. Leaving the block before it finishes cancels it."""
        if self.closed:
            raise Problem(Code.UNAVAILABLE, self._lost)
        channel = Channel(next(self._numbers), self._emit)
        self._emit(json_frame(Kind.OPEN, channel.number, [method, params]))
        self._channels[channel.number] = channel
        try:
            yield channel
        finally:
            del self._channels[channel.number]
            if not channel.finished:
                self._emit(Frame(Kind.CANCEL, channel.number))
                channel.finish(None)

    async def run(self, read: Read, write: Write) -> None:
        """Pump the stream until it ends or breaks the protocol; then every open call fails."""
        writing = asyncio.create_task(self._write(write))
        decoder = Decoder()
        try:
            while data := await read():
                for frame in decoder.feed(data):
                    self._accept(frame)
                if len(self._outbox) > MAX_UNSENT:
                    raise ProtocolError("replies are not being read")
                await asyncio.sleep(0)  # a peer that floods must not starve the others
        except (ProtocolError, ValueError, TypeError, RecursionError) as error:
            self._lost += f" It broke the protocol: {error}."
            log.warning("%s", self._lost)
        except OSError:
            pass
        finally:
            self.closed = True
            for task in (writing, *self._handlers.values()):
                task.cancel()
            for channel in self._channels.values():
                channel.finish(Problem(Code.UNAVAILABLE, self._lost))

    def _emit(self, frame: Frame) -> None:
        if not self.closed:
            self._outbox += frame.encode()
            self._unsent.set()

    async def _write(self, write: Write) -> None:
        try:
            while await self._unsent.wait():
                self._unsent.clear()
                data = bytes(self._outbox)
                self._outbox.clear()
                await write(data)
        except Exception:  # whatever the transport raises, its reading side ends too
            log.debug("write failed", exc_info=True)

    def _accept(self, frame: Frame) -> None:
        if frame.kind is Kind.OPEN:
            self._start(frame)
        elif frame.kind is Kind.CANCEL:
            if handler := self._handlers.get(frame.channel):
                handler.cancel()
        elif channel := self._channels.get(frame.channel):
            channel.accept(frame)

    def _start(self, frame: Frame) -> None:
        number = frame.channel
        method, params = json.loads(frame.payload)
        if number % 2 == self._parity or number in self._channels:
            raise ProtocolError(f"channel {number} cannot be opened")
        if len(self._handlers) >= MAX_CALLS:
            self._emit(json_frame(Kind.ERROR, number, [Code.TOO_LARGE, f"Over {MAX_CALLS} calls at once."]))
            return
        params = dict(params)
        channel = self._channels[number] = Channel(number, self._emit)
        handler = self._handlers[number] = asyncio.create_task(self._answer(channel, str(method), params))

        def forget(_: object) -> None:
            del self._handlers[number], self._channels[number]
            channel.finish(None)

        handler.add_done_callback(forget)

    async def _answer(self, channel: Channel, method: str, params: dict[str, Any]) -> None:
        try:
            reply = json_frame(Kind.RESULT, channel.number, await self.serve(channel, method, params))
        except Problem as problem:
            reply = json_frame(Kind.ERROR, channel.number, [problem.code, problem.message])
        except Exception as error:
            log.exception("%s failed", method)
            reply = json_frame(Kind.ERROR, channel.number, [Code.INTERNAL, f"{method} failed: {error!r}"])
        self._emit(reply)
