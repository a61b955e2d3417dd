"""--reach and --publish: the link's connections to and from ports on the user's machine."""

import asyncio
import os
import socket
from contextlib import suppress
from functools import partial

from reflexbox.errors import Code, Problem
from reflexbox.link.orders import Orders
from reflexbox.wire.addresses import read_address
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer
from reflexbox.wire.splice import Socket, attending, relay, splice

DIAL_SECONDS = 10


def listen(outer: int, inner: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", outer))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise Problem(Code.INVALID, f"Cannot publish on port {outer}: {reason}. Try --publish OTHER:{inner}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Tunnels:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._listeners: dict[int, asyncio.Server] = {}

    async def reach(self, channel: Channel, address: str) -> None:
        if address not in self._orders.reach:
            raise Problem(Code.DENIED, f"The link was not started with --reach {address}.")
        try:
            far = await asyncio.wait_for(Socket.dial(*read_address(address)), DIAL_SECONDS)
        except OSError:
            raise Problem(Code.NOT_FOUND, f"--reach {address}: nothing answers there from your machine.") from None
        await splice(channel, far)

    async def publish(self, server: Peer) -> None:
        """Called for each connection to the server. The ports stay ours in between."""
        self._server = server
        for outer, inner in self._orders.publish:
            try:
                if outer not in self._listeners:
                    accept = attending(partial(self._visit, inner))
                    self._listeners[outer] = await asyncio.start_server(accept, sock=listen(outer, inner))
            except Problem as problem:
                with suppress(Problem):
                    await server.call("complain", message=problem.message)

    async def _visit(self, port: int, visitor: Socket) -> None:
        await relay(visitor, self._server, "visit", port=port)
