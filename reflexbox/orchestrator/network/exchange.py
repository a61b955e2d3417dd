"""One HTTP request over an open connection, with both bodies streamed."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import h11

from reflexbox.errors import Code, Problem
from reflexbox.wire.splice import Duplex

Headers = Sequence[tuple[bytes, bytes]]


class Response(NamedTuple):
    status: int
    reason: str
    headers: Headers
    body: AsyncIterator[bytes]


@asynccontextmanager
async def exchange(
    far: Duplex, name: str, method: str, target: bytes, headers: Headers, body: AsyncIterable[bytes]
) -> AsyncIterator[Response]:
    """The headers say how the body is framed. The far end may answer before it has read all of it."""
    http = h11.Connection(h11.CLIENT)
    try:
        head = http.send(h11.Request(method=method, target=target, headers=[*headers, (b"Connection", b"close")]))
    except h11.LocalProtocolError as error:
        raise Problem(Code.INVALID, f"That is not a valid request: {error}.") from None

    async def send() -> None:
        with suppress(Problem, h11.LocalProtocolError):  # reading the response meets the same fault, and reports it
            await far.send(head)
            async for data in body:
                await far.send(http.send(h11.Data(data)))
            await far.send(http.send(h11.EndOfMessage()))

    async def next_event() -> object:
        try:
            while (event := http.next_event()) is h11.NEED_DATA:
                http.receive_data(await far.receive())
        except h11.RemoteProtocolError:
            raise Problem(Code.UNAVAILABLE, f"{name} closed early, or does not speak HTTP.") from None
        return event

    async def read_body() -> AsyncIterator[bytes]:
        while isinstance(event := await next_event(), h11.Data):
            yield bytes(event.data)

    sending = asyncio.create_task(send())
    try:
        while isinstance(event := await next_event(), h11.InformationalResponse):
            pass
        if not isinstance(event, h11.Response):
            raise Problem(Code.UNAVAILABLE, f"{name} left HTTP for another protocol.")
        yield Response(event.status_code, event.reason.decode("latin-1"), event.headers, read_body())
    finally:
        sending.cancel()
