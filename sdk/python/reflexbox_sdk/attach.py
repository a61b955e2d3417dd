"""Outside a sandbox, the app attaches itself to a server over a WebSocket. Python has no client for one."""

from __future__ import annotations

import base64
import json
import os
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from reflexbox_sdk.link import Ready, ReflexboxError, Refused

CONNECT_SECONDS = 30
FRAME_BYTES = 0xFFFF
TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10


def _local_server() -> tuple[str, str] | None:
    usual = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "reflexbox")
    with suppress(OSError, ValueError):
        folder = Path(os.environ.get("REFLEXBOX_DATA_DIR") or usual).expanduser()
        server = json.loads((folder / "server.json").read_bytes())
        os.kill(server["pid"], 0)  # a dead server's port may be another's now, and must not get the token
        return server["url"], server["token"]
    return None


class WebSocket:
    def __init__(self, url: str, token: str, query: dict[str, str]) -> None:
        address = urlsplit(url)
        self.port = address.port or (443 if address.scheme == "https" else 80)
        self._writing = threading.Lock()
        self._socket = socket.create_connection((address.hostname, self.port), CONNECT_SECONDS)
        if address.scheme == "https":
            self._socket = ssl.create_default_context().wrap_socket(self._socket, server_hostname=address.hostname)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""
        request = (
            f"GET {address.path}/api/v1/attach?{urlencode(query, errors='replace')} HTTP/1.1\r\n"
            f"Host: {address.netloc}\r\nAuthorization: Bearer {token}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._socket.sendall(request.encode())
            head = b""
            while not head.endswith(b"\r\n\r\n"):
                head += self._read(1)
            if (status := head[9:12].decode()) != "101":
                raise ConnectionError(f"{url} answered {status}. Check REFLEXBOX_URL and REFLEXBOX_TOKEN")
            self.session: str = json.loads(self.recv(0))["session"]
            on_failure.pop_all()
        self._socket.settimeout(None)

    def sendall(self, data: bytes) -> None:
        for at in range(0, len(data), FRAME_BYTES):
            self._send(BINARY, data[at : at + FRAME_BYTES])

    def recv(self, _: int) -> bytes:
        while True:
            first, size = self._read(2)
            if size >= 126:
                size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
            opcode, payload = first & 15, self._read(size)
            if opcode == TEXT and (refusal := json.loads(payload).get("refused")):
                raise Refused(refusal)
            if opcode != PING:
                return b"" if opcode == CLOSE else payload
            self._send(PONG, payload)

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            if not (data := self._socket.recv(FRAME_BYTES)):
                raise ConnectionError("it hung up")
            self._unread += data
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def _send(self, opcode: int, payload: bytes) -> None:
        size, mask = len(payload), os.urandom(4)
        head = [0x80 | size] if size < 126 else [0x80 | 126, size >> 8, size & 255]
        masked = int.from_bytes(payload, "big") ^ int.from_bytes((mask * (size // 4 + 1))[:size], "big")
        with self._writing:
            self._socket.sendall(bytes([0x80 | opcode, *head]) + mask + masked.to_bytes(size, "big"))


class Attacher:
    """Every dial after the first returns to its session."""

    def __init__(self, title: str, port: int | None, web_ui: bool) -> None:
        self._query = {"title": title[:200], "project": f"{socket.gethostname()}:{os.getcwd()}"}
        self._port, self._web_ui, self._first = port, web_ui, True

    def dial(self) -> tuple[WebSocket, Ready]:
        first, self._first = self._first, False
        try:
            # A sandbox's shell has no session of its own to offer, and must not start a server.
            url, token = self._find_server(may_start=first and "REFLEXBOX_TREE" not in os.environ)
            line = WebSocket(url, token, self._query)
        except (OSError, ValueError) as error:
            fault = f"Cannot reach a Reflexbox server: {error}."
            if first:
                _say(f"{fault} The app carries on.")
            raise ReflexboxError(fault) from None
        if self._web_ui and "session" not in self._query:
            shared = os.environ.get("REFLEXBOX_URL")  # there, people paste links to each other
            page = f"/sessions/{line.session}" if shared else f"token={token}&session={line.session}"
            _say(f"Reflexbox: open {url}/#{page}")
        self._query["session"] = line.session
        return line, Ready(line.session, url, line.port)

    def _find_server(self, may_start: bool) -> tuple[str, str]:
        if url := os.environ.get("REFLEXBOX_URL"):
            return url.rstrip("/"), os.environ.get("REFLEXBOX_TOKEN", "").strip()
        if may_start and not _local_server():
            options = [] if self._port is None else ["--port", str(self._port)]
            with suppress(OSError):
                subprocess.run(["reflexbox", "server", "start", *options], input=b"", capture_output=True)
        if server := _local_server():
            return server
        raise ConnectionError("none is running. Start one with `reflexbox server start`, or set REFLEXBOX_URL")


def _say(text: str) -> None:
    """Not through `sys.stderr`, which would put the token in the log."""
    with suppress(OSError):
        os.write(2, f"{text}\n".encode())
