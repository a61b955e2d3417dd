"""The options of a run that concern the network."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from reflexbox.errors import Code, Problem
from reflexbox.wire.addresses import read_address, read_port, read_rule, stand_in

T = TypeVar("T")


def _each(read: Callable[[str], T]) -> Callable[[click.Context, click.Parameter, Any], list[T]]:
    def check(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[T]:
        try:
            return list(dict.fromkeys(map(read, given)))
        except Problem as problem:
            raise Problem(Code.INVALID, f"{option.opts[0]}: {problem.message}") from None

    return check


def _rule(text: str) -> str:
    read_rule(text)
    return text


def _reach(text: str) -> str:
    return str(read_address(f"localhost:{text}" if text.isdecimal() else text))


def _ports(text: str) -> tuple[int, int]:
    outer, _, inner = text.rpartition(":")
    if outer in ("localhost", "127.0.0.1"):
        outer = ""
    if outer and not outer.isdecimal():
        raise Problem(Code.INVALID, "write PORT, or 8080:3000 for the app's 3000 on your 8080. It is on loopback only.")
    return read_port(outer or inner), read_port(inner)


OPTIONS = [
    click.option(flag, multiple=True, metavar=metavar, callback=_each(read), help=text)
    for flag, metavar, read, text in (
        ("--allow-host", "NAME", _rule, 'Let the app reach this host over HTTP(S), as in "*.example.com".'),
        ("--reach", "HOST:PORT", _reach, "Make this address of yours, such as a database, appear in the sandbox."),
        ("--publish", "[HOST:]PORT", _ports, "Forward a port of your machine to the app's, as in 8080:3000."),
    )
]


def check_ports(reach: list[str], publish: list[tuple[int, int]]) -> None:
    taken: dict[object, str] = {}
    for address in reach:
        inside = stand_in(read_address(address))
        if taken.setdefault(inside, address) != address:
            raise Problem(Code.INVALID, f"--reach: {taken[inside]} and {address} would both be at {inside}.")
    if publish:
        from reflexbox.link.tunnels import listen

        for listener in [listen(*ports) for ports in publish]:
            listener.close()
