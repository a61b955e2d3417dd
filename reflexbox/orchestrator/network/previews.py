"""Serves the app behind a preview link. Such a request never reaches the gate, the API or the dashboard."""

import asyncio
import socket
from collections.abc import AsyncIterator, Coroutine
from contextlib import closing, suppress
from typing import Any

from starlette.datastructures import Headers as Lookup
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import EXTERNAL_CLOSE_CODES, CloseCode

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.gate import STATUS
from reflexbox.orchestrator.network.exchange import Headers, exchange
from reflexbox.orchestrator.network.links import Claim, read_claim
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.wire.peer import Peer
from reflexbox.wire.splice import Socket, relay

HOP_BY_HOP = (b"connection", b"keep-alive", b"upgrade", b"proxy-", b"expect")
SET_BY_OUR_SERVER = (b"transfer-encoding", b"date", b"server")
MAX_MESSAGE = 16 * 2**20


class Previews:
    def __init__(self, app: ASGIApp, sessions: Sessions) -> None:
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        host = "" if scope["type"] == "lifespan" else Lookup(scope=scope).get("host", "")
        if not (claim := read_claim(self._sessions.hub.settings, host)):
            return await self._app(scope, receive, send)
        try:
            forward = _forward_request if scope["type"] == "http" else _forward_websocket
            return await forward(self._sandbox(claim), claim.port, scope, receive, send)
        except Problem as problem:
            return await PlainTextResponse(f"Reflexbox: {problem.message}\n", STATUS[problem.code])(
                scope, receive, send
            )

    def _sandbox(self, claim: Claim) -> Peer:
        for session in self._sessions.where(SessionRow.id == claim.session):
            if claim.holds_for(session.row):
                return session.running().peer
        raise Problem(Code.NOT_FOUND, "There is no such preview.")


def _without(headers: Headers, *names: bytes) -> list[tuple[bytes, bytes]]:
    """A name that ends in a dash is a prefix."""
    prefixes = tuple(name for name in names if name.endswith(b"-"))
    return [(name, value) for name, value in headers if name not in names and not name.startswith(prefixes)]


def _target(scope: Scope) -> bytes:
    return bytes(scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b""))


async def _first_of(*jobs: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)
    finally:
        for task in tasks:
            task.cancel()


async def _forward_request(sandbox: Peer, port: int, scope: Scope, receive: Receive, send: Send) -> None:
    uploaded = asyncio.Event()

    async def upload() -> AsyncIterator[bytes]:
        while not uploaded.is_set():
            message = await receive()
            if not message.get("more_body"):
                uploaded.set()
            yield message.get("body", b"")

    async def browser_gone() -> None:
        await uploaded.wait()
        await receive()

    async def answer() -> None:
        asked = _without(scope["headers"], *HOP_BY_HOP)
        async with exchange(sandbox, port, scope["method"], _target(scope), asked, upload()) as response:
            headers = _without(response.headers, *HOP_BY_HOP, *SET_BY_OUR_SERVER)
            if b"referrer-policy" not in dict(headers):  # the host name is the secret
                headers.append((b"referrer-policy", b"same-origin"))
            await send({"type": "http.response.start", "status": response.status, "headers": headers})
            with suppress(Problem):  # an unfinished response drops the connection, as the app did
                async for data in response.body:
                    await send({"type": "http.response.body", "body": data, "more_body": True})
                await send({"type": "http.response.body"})

    await _first_of(answer(), browser_gone())


async def _forward_websocket(sandbox: Peer, port: int, scope: Scope, receive: Receive, send: Send) -> None:
    browser = WebSocket(scope, receive, send)
    ours, theirs = socket.socketpair()  # the WebSocket client speaks only to a socket
    bridge = Socket(*await asyncio.open_connection(sock=theirs))

    async def carry() -> None:
        with closing(bridge), suppress(Problem):
            await relay(bridge, sandbox, "ports.connect", port=port)

    carrying = asyncio.create_task(carry())
    headers = _without(scope["headers"], *HOP_BY_HOP, b"host", b"sec-websocket-")
    try:
        try:
            app = await connect(
                f"ws://{browser.headers['host']}{_target(scope).decode('latin-1')}",
                sock=ours,
                subprotocols=scope.get("subprotocols") or None,
                additional_headers=[(name.decode(), value.decode("latin-1")) for name, value in headers],
                user_agent_header=None,
                compression=None,
                ping_interval=None,  # an app that is paused in the debugger answers none
                open_timeout=60,
                max_size=MAX_MESSAGE,
            )
        except (OSError, ValueError, WebSocketException) as error:
            raise Problem(Code.UNAVAILABLE, f"Port {port} did not accept the WebSocket: {error}.") from None
        async with app:
            await browser.accept(app.subprotocol)
            with suppress(ConnectionClosed, WebSocketDisconnect):
                await _first_of(_to_app(browser, app), _to_browser(app, browser))
    finally:
        carrying.cancel()


async def _to_app(browser: WebSocket, app: ClientConnection) -> None:
    while (message := await browser.receive())["type"] == "websocket.receive":
        await app.send(message["bytes"] if message.get("text") is None else message["text"])
    await app.close(_sendable(message.get("code")), message.get("reason") or "")


async def _to_browser(app: ClientConnection, browser: WebSocket) -> None:
    with suppress(ConnectionClosed):
        async for data in app:
            await (browser.send_text(data) if isinstance(data, str) else browser.send_bytes(data))
    with suppress(RuntimeError):  # the browser hung up first
        await browser.close(_sendable(app.close_code), app.close_reason)


def _sendable(code: int | None) -> int:
    """Some close codes only report that none was received, and may not be sent on."""
    return code if code and (code in EXTERNAL_CLOSE_CODES or 3000 <= code < 5000) else CloseCode.GOING_AWAY
