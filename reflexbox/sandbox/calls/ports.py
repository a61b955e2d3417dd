import time
from contextlib import suppress

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import MAX_CALLS
from reflexbox.wire.splice import Socket, splice

MAX_CONNECTIONS = MAX_CALLS - 112
"""Leaves calls free, so that a load test cannot lock the tools out."""
LOOPBACKS = {"0.0.0.0": ["127.0.0.1"], "::": ["::1", "127.0.0.1"]}

_connections: set[Channel] = set()


async def connect(box: Box, channel: Channel, port: int) -> None:
    """Only to the app's ports: never to ours, the debugger's or, on the local runtime, the host's."""
    if len(_connections) >= MAX_CONNECTIONS:
        raise Problem(Code.UNAVAILABLE, f"The app already has {MAX_CONNECTIONS} connections from outside.")
    _connections.add(channel)
    box.ports.called_at = time.time()
    try:
        if bound := box.ports.open.get(port) or (await box.ports.look()).get(port):
            for host in LOOPBACKS.get(bound, [bound]):
                with suppress(OSError):
                    return await splice(channel, await Socket.dial(host, port))
    finally:
        _connections.remove(channel)
    raise Problem(Code.UNAVAILABLE, f"The app is not listening on port {port}.")


async def reach(box: Box, channel: Channel, addresses: list[str]) -> None:
    first_wake = not box.log.newest
    for address in addresses:
        await box.network.reach(address, explain=first_wake)
