"""The HTTP proxy through which a sandbox reaches other hosts. Each connection to it is one channel."""

import asyncio
import base64
import socket
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack, closing, nullcontext, suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import h11

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.policy.hosts import AllowList, internal_kind
from reflexbox.wire.addresses import IP, Address, as_ip, read_address
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Serve
from reflexbox.wire.splice import Duplex, Socket, splice

METHOD = "network.proxy"
MAX_HEAD = 2**16
DIAL_SECONDS = 10
REPLACED = (b"host", b"connection", b"keep-alive")
STATUS = {Code.DENIED: "403 Forbidden", Code.INVALID: "400 Bad Request"}

_resolving: dict[Address, asyncio.Task[list[IP]]] = {}


class Request(NamedTuple):
    target: Address
    tunnel: bool
    opening: bytes
    """What the target is sent first."""


class Client:
    """The app's side of a connection, with what is to be sent first put back in front."""

    def __init__(self, channel: Channel, opening: bytes) -> None:
        self._channel, self._opening = channel, opening
        self.send, self.end = channel.send, channel.end

    async def receive(self) -> bytes:
        opening, self._opening = self._opening, b""
        return opening or await self._channel.receive()


def only_proxy(policy: AllowList) -> Serve:
    """Answers a sandbox that has no session, as in `Supervisor(stream, only_proxy(AllowList(["*"])))`."""

    async def serve(channel: Channel, method: str, params: dict[str, Any]) -> None:
        if method != METHOD:
            raise Problem(Code.DENIED, "A sandbox may not ask for that.")
        await proxy(channel, policy, {})

    return serve


async def proxy(
    channel: Channel, policy: AllowList, tunnels: Mapping[str, Callable[[Duplex], Awaitable[None]]]
) -> None:
    """`tunnels` carry the addresses that are not ours to dial.

    A failure is answered in HTTP, for the app, and then raised, for the sandbox's log.
    """
    received = bytearray()
    try:
        while b"\r\n\r\n" not in received and len(received) < MAX_HEAD:
            if not (data := await channel.receive()):
                return
            received += data
        request = read_request(bytes(received))
        far = tunnels.get(str(request.target)) or await _connect(request, policy)
    except Problem as problem:
        status, body = STATUS.get(problem.code, "502 Bad Gateway"), f"Reflexbox: {problem.message}\n".encode()
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close"
        await channel.send(head.encode() + b"\r\n\r\n" + body)
        raise
    client = Client(channel, request.opening)
    with closing(far) if isinstance(far, Socket) else nullcontext():
        if request.tunnel:
            await client.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await (splice(client, far) if isinstance(far, Socket) else far(client))


def read_request(received: bytes) -> Request:
    http = h11.Connection(h11.SERVER)
    with suppress(h11.RemoteProtocolError, ValueError):
        http.receive_data(received)
        if isinstance(asked := http.next_event(), h11.Request):
            if asked.method == b"CONNECT":
                return Request(read_address(asked.target.decode()), True, http.trailing_data[0])
            if (url := urlsplit(asked.target, allow_fragments=False)).scheme == b"http":
                host = url.netloc.rpartition(b"@")[2]
                path = b"/" + asked.target[len(b"http://" + url.netloc) :].removeprefix(b"/")
                return Request(read_address(host.decode(), 80), False, _head(asked, host, path) + http.trailing_data[0])
    raise Problem(Code.INVALID, "The proxy takes CONNECT, or a request for an http:// URL, with a head of 64 KiB.")


def _head(asked: h11.Request, host: bytes, path: bytes) -> bytes:
    """h11 would write only HTTP/1.1, whose answer a client of 1.0 could not read."""
    kept = [pair for pair in asked.headers.raw_items() if pair[0].lower() not in REPLACED]
    # The client's next request may be for another host, so it must come on a new connection.
    headers = [(b"Host", host), *kept, (b"Connection", b"upgrade" if b"upgrade" in dict(asked.headers) else b"close")]
    lines = (b"%s: %s\r\n" % pair for pair in headers if not pair[0].lower().startswith(b"proxy-"))
    return b"%s %s HTTP/%s\r\n%s\r\n" % (asked.method, path, asked.http_version, b"".join(lines))


async def _connect(request: Request, policy: AllowList) -> Socket:
    target = request.target
    policy.admit(target)
    resolved = await _resolve(target)
    allowed = policy.choose(target, resolved) if resolved else []
    upstream = getproxies_environment().get("https")
    if upstream and request.tunnel and not proxy_bypass(target.host) and not any(map(internal_kind, resolved)):
        return await _through(upstream, target)
    for ip in allowed:
        with suppress(OSError):  # by the address that was judged: a second look-up might answer differently
            return await asyncio.wait_for(Socket.dial(str(ip), target.port), DIAL_SECONDS)
    raise Problem(Code.UNAVAILABLE, f"{target} does not answer." if allowed else f"{target.host} does not resolve.")


async def _resolve(target: Address) -> list[IP]:
    """An installer opens dozens of connections at once. Look-ups queue and cannot be cancelled, so they share one."""
    if target not in _resolving:
        _resolving[target] = asyncio.create_task(_look_up(target))
        _resolving[target].add_done_callback(lambda _: _resolving.pop(target))
    return await asyncio.shield(_resolving[target])


async def _look_up(target: Address) -> list[IP]:
    with suppress(OSError):
        found = await asyncio.get_running_loop().getaddrinfo(*target, type=socket.SOCK_STREAM)
        return [ip for *_, address in found if (ip := as_ip(str(address[0])))]
    return []


async def _through(upstream: str, target: Address) -> Socket:
    """Tunnel through the proxy that the server itself must use."""
    url = urlsplit(upstream if "://" in upstream else f"http://{upstream}")
    http, headers = h11.Connection(h11.CLIENT), [("Host", str(target))]
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        headers.append(("Proxy-Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"))
    with (
        ExitStack() as on_failure,
        suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, h11.ProtocolError),
    ):
        async with asyncio.timeout(DIAL_SECONDS):
            far = await Socket.dial(url.hostname or "", url.port or 80)
            on_failure.callback(far.close)
            await far.send(http.send(h11.Request(method="CONNECT", target=str(target), headers=headers)))
            http.receive_data(await far.reader.readuntil(b"\r\n\r\n"))
            if getattr(http.next_event(), "status_code", None) == 200:
                on_failure.pop_all()
                return far
    raise Problem(Code.UNAVAILABLE, f"The server's own HTTPS_PROXY did not connect to {target}.")
