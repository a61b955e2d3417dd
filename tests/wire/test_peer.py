import asyncio
import socket
from contextlib import asynccontextmanager

import pytest

from reflexbox.errors import Code, Problem
from reflexbox.wire.channel import WINDOW
from reflexbox.wire.frames import Frame, Kind
from reflexbox.wire.peer import Peer, over_stream

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def attached(end, serve=None, dialer=False):
    reader, writer = await asyncio.open_connection(sock=end)
    peer = Peer("the far end", serve, dialer=dialer)
    running = asyncio.create_task(peer.run(*over_stream(reader, writer)))
    yield peer
    running.cancel()
    writer.close()


@asynccontextmanager
async def calling(serve):
    near, far = socket.socketpair()
    async with attached(near, dialer=True) as peer, attached(far, serve):
        yield peer


async def test_an_error_keeps_its_code():
    async def serve(channel, method, params):
        raise Problem(Code.DENIED, f"no {method} of {params['what']}")

    async with calling(serve) as peer:
        with pytest.raises(Problem, match="no eating of cake") as raised:
            await peer.call("eating", what="cake")
    assert raised.value.code == Code.DENIED


async def test_an_unread_download_holds_up_only_itself():
    sent = 0

    async def serve(channel, method, params):
        nonlocal sent
        while method == "download" and sent < 40 * WINDOW:
            await channel.send(bytes(1024))
            sent += 1024
        return method

    async with calling(serve) as peer:
        with peer.open("download") as download:
            assert await peer.call("step") == "step"
            assert sent == WINDOW
            assert sum([len(data) async for data in download]) == 40 * WINDOW
            assert await download.result() == "download"


async def test_leaving_a_call_cancels_its_handler():
    cancelled = asyncio.Event()

    async def serve(channel, method, params):
        try:
            await channel.send(b"started")
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async with calling(serve) as peer:
        with peer.open("wait") as channel:
            assert await channel.receive() == b"started"
        assert await asyncio.wait_for(cancelled.wait(), 30)


@pytest.mark.parametrize(
    "misdeed",
    [
        b"\xff" * 20,
        Frame(Kind.DATA, 3, bytes(WINDOW + 1)).encode(),
        Frame(Kind.RESULT, 3, b"{").encode(),
        Frame(Kind.RESULT, 3, b"[" * 100_000).encode(),
        Frame(Kind.ERROR, 3, b'["made_up", "x"]').encode(),
        Frame(Kind.OPEN, 3, b'["x", {}]').encode(),
        Frame(Kind.OPEN, 2, b"7").encode(),
    ],
    ids=["garbage", "no credit", "torn", "deep", "unknown code", "our channel", "no method"],
)
async def test_a_misbehaving_end_fails_the_open_calls(misdeed):
    near, far = socket.socketpair()
    _, writer = await asyncio.open_connection(sock=far)
    async with attached(near, dialer=True) as peer:
        writer.write(misdeed)
        with pytest.raises(Problem, match="broke the protocol"):
            await peer.call("anything")
        assert peer.closed
    writer.close()
