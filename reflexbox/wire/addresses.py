"""Hosts and ports as people write them, brought to one spelling."""

import ipaddress
import re
import socket
from contextlib import suppress
from typing import NamedTuple

from reflexbox.errors import Code, Problem

MAX_PORTS = 32
"""The most open ports that a session lists."""
NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
HOST_AND_PORT = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<host>[^:]*))(?::(?P<port>.*))?", re.DOTALL)

IP = ipaddress.IPv4Address | ipaddress.IPv6Address


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def as_ip(host: str) -> IP | None:
    """The address that `host` spells, as a resolver reads it: `2130706433`, `0x7f.1` and `::ffff:7f00:1` are one."""
    with suppress(OSError, ValueError):
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host)) if NAME.fullmatch(host) else None
        six = ipaddress.IPv6Address(host.partition("%")[0])
        return six.ipv4_mapped or six
    return None


def read_host(text: str) -> str:
    with suppress(UnicodeError):
        host = text.encode("idna").decode().lower().removesuffix(".")
        if ip := as_ip(host):
            return str(ip)
        if NAME.fullmatch(host) and len(host) <= 253:
            return host
    raise Problem(Code.INVALID, f"{text[:100]!r} is not a host name or an address.")


def read_port(text: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 2**16):
        raise Problem(Code.INVALID, f"{text[:100]!r} is not a port from 1 to 65535.")
    return int(text)


def split(text: str) -> tuple[str, int | None]:
    """`HOST`, `HOST:PORT`, `[IPV6]:PORT` or a bare IPv6 address. The host is left as written."""
    if "://" in text:
        raise Problem(Code.INVALID, f"{text[:100]!r} is a URL. Give only its host and port.")
    found = HOST_AND_PORT.fullmatch(text)
    if not found or as_ip(text):
        return text, None
    return found["six"] or found["host"], None if found["port"] is None else read_port(found["port"])


def read_address(text: str, usual_port: int | None = None) -> Address:
    host, port = split(text)
    if not (port := port or usual_port):
        raise Problem(Code.INVALID, f"{text[:100]!r} needs a host and a port, as in localhost:5432.")
    return Address(read_host(host), port)


def stand_in(address: Address) -> Address:
    """Where a --reach address is inside a sandbox, which has loopback and no other network."""
    ip = as_ip(address.host)
    return address if ip and ip.is_loopback else Address("127.0.0.1", address.port)


def read_rule(text: str) -> tuple[str, int | None]:
    """What --allow-host takes: a host, `*.domain` or `*`, each with an optional port."""
    host, port = split(text)
    if host == "*":
        return host, port
    name = read_host(host.removeprefix("*."))
    return f"*.{name}" if host.startswith("*.") else name, port
