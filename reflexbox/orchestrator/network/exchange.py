"""One HTTP request to a port in a sandbox, with both bodies streamed."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import h11

from reflexbox.errors import Code, Problem
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer

Headers = Sequence[tuple[bytes, bytes]]


class Response(NamedTuple):
    status: int
    reason: str
    headers: Headers
    body: AsyncIterator[bytes]


@asynccontextmanager
async def exchange(
    sandbox: Peer, port: int, method: str, target: bytes, headers: Headers, body: AsyncIterable[bytes]
) -> AsyncIterator[Response]:
    """The headers say how the body is framed. The app may answer before it has read all of it."""
    http = h11.Connection(h11.CLIENT)
    try:
        head = http.send(h11.Request(method=method, target=target, headers=[*headers, (b"Connection", b"close")]))
    except h11.LocalProtocolError as error:
        raise Problem(Code.INVALID, f"That is not a valid request: {error}.") from None

    async def send(channel: Channel) -> None:
        with suppress(Problem, h11.LocalProtocolError):  # reading the response meets the same fault, and reports it
            await channel.send(head)
            async for data in body:
                await channel.send(http.send(h11.Data(data)))
            await channel.send(http.send(h11.EndOfMessage()))

    async def next_event(channel: Channel) -> object:
        try:
            while (event := http.next_event()) is h11.NEED_DATA:
                http.receive_data(await channel.receive())
        except h11.RemoteProtocolError:
            raise Problem(Code.UNAVAILABLE, f"Port {port} closed early, or does not speak HTTP.") from None
        return event

    async def read_body(channel: Channel) -> AsyncIterator[bytes]:
        while isinstance(event := await next_event(channel), h11.Data):
            yield bytes(event.data)

    with sandbox.open("ports.connect", port=port) as channel:
        sending = asyncio.create_task(send(channel))
        try:
            while isinstance(event := await next_event(channel), h11.InformationalResponse):
                pass
            if not isinstance(event, h11.Response):
                raise Problem(Code.UNAVAILABLE, f"Port {port} left HTTP for another protocol.")
            yield Response(event.status_code, event.reason.decode("latin-1"), event.headers, read_body(channel))
        finally:
            sending.cancel()
