import asyncio

import click

from reflexbox import local_server
from reflexbox.link.link import Link
from reflexbox.link.orders import Orders


@click.command(hidden=True)
@click.argument("session")
def command(session: str) -> None:
    """Be a session's link. Other commands start this in the background."""
    orders, lock = Orders.load(session), local_server.try_lock(f"links/{session}.lock")
    if orders and lock:
        with lock:
            asyncio.run(Link(session, orders).run())
