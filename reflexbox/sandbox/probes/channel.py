"""The supervisor's end of the probes' socket. It uses plain sockets, so that it can be drained at the app's end."""

import asyncio
import json
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflexbox.sandbox.probes import loading

MAX_MESSAGE_BYTES = 2**20
MAX_CONNECTIONS = 256

log = logging.getLogger(__name__)

Listener = Callable[["Probe", dict[str, Any]], object]


class Probe:
    """One connection from one of the app's processes."""

    def __init__(self, connection: socket.socket, probes: "Probes") -> None:
        self._connection = connection
        self._probes = probes
        self._unfinished = b""
        self._sending = asyncio.Lock()
        self.closed = asyncio.Event()
        connection.setblocking(False)
        asyncio.get_running_loop().add_reader(connection, self.drain)

    async def send(self, message: dict[str, Any]) -> None:
        """Raises OSError if the probe is gone, and waits while it does not read: give it a deadline."""
        async with self._sending:
            await asyncio.get_running_loop().sock_sendall(self._connection, json.dumps(message).encode() + b"\n")

    def drain(self) -> None:
        for _ in range(4):  # enough for a message and the end that follows it
            if not self.closed.is_set():
                self._read()

    def _read(self) -> None:
        try:
            data = self._connection.recv(MAX_MESSAGE_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            try:
                message = json.loads(line)
                self._probes.listeners[message["kind"]](self, message)
            except Exception as error:  # the app can write anything here
                log.warning("A probe's message was dropped: %r", error)
        if not data or len(self._unfinished) > MAX_MESSAGE_BYTES:
            self.close()

    def close(self) -> None:
        if not self.closed.is_set():
            asyncio.get_running_loop().remove_reader(self._connection)
            self._connection.close()
            self._probes.connected.discard(self)
            self.closed.set()


class Probes:
    def __init__(self, address: Path) -> None:
        self.listeners: dict[str, Listener] = {}
        """By the kind of message."""
        self.connected: set[Probe] = set()
        self.address = address
        self._socket: socket.socket | None = None

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        """`env`, for the app."""
        return self._probed(env, "REFLEXBOX_PROBE")

    def for_command(self, env: dict[str, str]) -> dict[str, str]:
        """`env`, for a command of the shell. Its failures are its own, and to an SDK it is not the app."""
        return self._probed(env, "REFLEXBOX_COMMAND")

    def _probed(self, env: dict[str, str], name: str) -> dict[str, str]:
        if not (self._socket and self.address.is_socket()):  # an app can delete it
            with suppress(OSError):  # a full disk must not stop the command that frees it
                self._listen()
        return env | loading(env) | {name: str(self.address), "REFLEXBOX_SUPERVISOR": str(os.getpid())}

    def drain(self) -> None:
        """Handle what has been sent so far."""
        for probe in list(self.connected):
            probe.drain()
        self._accept()

    def adopt(self, connection: socket.socket) -> Probe:
        self.connected.add(probe := Probe(connection, self))
        return probe

    def _listen(self) -> None:
        loop = asyncio.get_running_loop()
        if self._socket:
            loop.remove_reader(self._socket)
            self._socket.close()
            self._socket = None
        self.address.parent.mkdir(parents=True, exist_ok=True)
        self.address.unlink(missing_ok=True)
        self._socket = socket.create_server(str(self.address), family=socket.AF_UNIX, backlog=MAX_CONNECTIONS)
        self._socket.setblocking(False)
        loop.add_reader(self._socket, self._accept)

    def _accept(self) -> None:
        with suppress(OSError):
            for _ in range(MAX_CONNECTIONS + 1 if self._socket else 0):
                assert self._socket
                connection, _ = self._socket.accept()
                if len(self.connected) < MAX_CONNECTIONS:
                    self.adopt(connection).drain()  # at once, which keeps the messages of short connections in order
                else:
                    connection.close()
