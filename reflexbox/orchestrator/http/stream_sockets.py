"""Lets a page read an event stream over a WebSocket. A browser allows a server only six plain connections in all."""

import asyncio
import json
import re
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

PROTOCOL = "reflexbox.events"
STREAMS = re.compile(r"/api/v1/(events|samples|sessions/[^/]+/logs/stream)")
TOKEN = re.compile(r"[ -~]{1,4096}")
TOKEN_SECONDS = 10


class StreamSockets:
    """The page sends its token. It gets the status of a GET of the socket's address, and then the body in pieces.

    That GET passes all that any other request does.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if PROTOCOL not in scope.get("subprotocols", ()) or not STREAMS.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        await receive()
        await send({"type": "websocket.accept", "subprotocol": PROTOCOL})
        with suppress(TimeoutError, OSError, WebSocketDisconnect):
            token = (await asyncio.wait_for(receive(), TOKEN_SECONDS)).get("text") or ""
            if TOKEN.fullmatch(token):
                await self._get(scope, token, receive, send)
        with suppress(OSError, RuntimeError):  # the page may have gone first
            await send({"type": "websocket.close"})
        return None

    async def _get(self, scope: Scope, token: str, receive: Receive, send: Send) -> None:
        unread = [{"type": "http.request"}]

        async def request() -> Message:
            if unread:
                return unread.pop()
            await receive()  # the page has nothing more to say, so whatever comes is the end
            return {"type": "http.disconnect"}

        async def respond(message: Message) -> None:
            if "status" in message:
                await send({"type": "websocket.send", "text": json.dumps(message["status"])})
            elif body := message.get("body"):
                await send({"type": "websocket.send", "bytes": body})

        headers = [pair for pair in scope["headers"] if pair[0] in (b"host", b"origin", b"user-agent")]
        plain = {key: value for key, value in scope.items() if key not in ("subprotocols", "extensions")}
        plain |= {"type": "http", "method": "GET", "scheme": scope["scheme"].replace("ws", "http")}
        plain |= {"asgi": {"version": "3.0"}, "headers": [*headers, (b"authorization", f"Bearer {token}".encode())]}
        await self._app(plain, request, respond)
