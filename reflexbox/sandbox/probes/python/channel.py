"""Messages to the supervisor. A project may well have a `json.py` or a `socket.py`, so this uses what lies beneath."""

from __future__ import annotations

import _socket
import os
import sys
from _json import encode_basestring_ascii
from posix import getpid

ADDRESS = os.environ.get("REFLEXBOX_COMMAND") or os.environ.get("REFLEXBOX_PROBE", "")
CRASH = "failure" if "REFLEXBOX_COMMAND" in os.environ else "crash"
TREE = os.environ.get("REFLEXBOX_TREE", "")
PATIENCE = (2).to_bytes(8, sys.byteorder) + bytes(8)
"""A `timeval`. With `settimeout`, `connect` would fail at once when the supervisor is behind."""


def encode(value: object) -> str:
    """Bytes are taken for JSON already."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(key)}:{encode(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return f"{value:d}" if type(value) in (int, bool) else encode_basestring_ascii(str(value))


def send(message: dict[str, object]) -> None:
    """A connection for each message, so that a fork shares none and the app holds no descriptor of ours."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.setblocking(True)
        connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDTIMEO, PATIENCE)
        connection.connect(ADDRESS)
        connection.sendall(encode(dict(message, tree=TREE, pid=getpid())).encode() + b"\n")
    finally:
        connection.close()
