"""Streams from the user's machine to the server, over WebSockets."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.wire.peer import MAX_UNSENT, Peer, Read, Write, refuse


def dial(client: Client, path: str) -> connect:
    return connect(
        f"ws{client.url.removeprefix('http')}/api/v1{path}",
        additional_headers={"Authorization": f"Bearer {client.token}"},
        proxy=True if client.url.startswith("https") else None,
        compression=None,
        max_size=MAX_UNSENT,
    )


def over_websocket(socket: ClientConnection) -> tuple[Read, Write]:
    async def read() -> bytes:
        with suppress(ConnectionClosed):
            return await socket.recv(decode=False)
        return b""

    return read, socket.send


@asynccontextmanager
async def channels(client: Client, session: str) -> AsyncIterator[Peer]:
    """A peer that takes the calls in `orchestrator.http.routes.channels.OFFERED`. `wire.splice.relay` makes one."""
    try:
        socket = await dial(client, f"/sessions/{session}/channels")
    except (OSError, WebSocketException) as error:
        raise Problem(Code.UNAVAILABLE, f"Cannot open a stream to {client.url}: {error}.") from error
    peer = Peer("the server", refuse, dialer=True)
    pumping = asyncio.create_task(peer.run(*over_websocket(socket)))
    try:
        yield peer
    finally:
        await socket.close()
        await pumping
