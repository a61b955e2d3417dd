"""A session's network: what its sandbox may ask to be connected to, and what it says of its ports."""

import asyncio
import secrets
import time
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.network.links import preview_link
from reflexbox.orchestrator.network.policy import Policy
from reflexbox.orchestrator.network.proxy import METHOD, proxy
from reflexbox.orchestrator.people.guests import has_guests
from reflexbox.orchestrator.sessions.session import LINK_SECONDS, Hub, Session
from reflexbox.orchestrator.sessions.supervisor import validated
from reflexbox.wire.addresses import MAX_PORTS
from reflexbox.wire.channel import Channel
from reflexbox.wire.splice import Duplex, relay

_announcing: set[asyncio.Task[None]] = set()


class Listening(BaseModel):
    ports: list[Annotated[int, Field(gt=0, lt=2**16)]] = Field(max_length=MAX_PORTS)


def serve_network(hub: Hub) -> None:
    hub.requests |= {METHOD: _proxy, "network.reach": _reach}
    hub.listeners["ports"] = _note_ports


async def _proxy(session: Session, channel: Channel, params: dict[str, Any]) -> None:
    policy = Policy(session.row.allow_hosts, session.row.owner.admin, session.hub.policy.member_hosts)
    await proxy(channel, policy, {address: partial(_through_link, session, address) for address in session.row.reach})


async def _reach(session: Session, channel: Channel, params: dict[str, Any]) -> None:
    if params.get("address") not in session.row.reach:
        raise Problem(Code.DENIED, "That address was not given with --reach.")
    await _through_link(session, params["address"], channel)


async def _through_link(session: Session, address: str, near: Duplex) -> None:
    deadline = time.monotonic() + LINK_SECONDS  # an app may connect before its link has
    while session.row.linked and not session.link and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    if not session.link:
        raise Problem(Code.NOT_FOUND, f"--reach {address}: the link to your machine is down.")
    await relay(near, session.link, "reach", address=address)


def _note_ports(session: Session, data: dict[str, Any]) -> None:
    ports, known = validated(Listening, data).ports, session.row.ports
    if ports != known:
        session.update(ports=ports, preview_key=session.row.preview_key or secrets.token_hex(32))
        task = asyncio.create_task(_announce(session, [port for port in ports if port not in known]))
        _announcing.add(task)
        task.add_done_callback(_announcing.discard)


async def _announce(session: Session, ports: list[int]) -> None:
    for port in ports:
        link = preview_link(session.hub.settings, session.row, port)
        text = f"Port {port} is open" + (f": {link}" if link else f". --publish {port} brings it to your machine")
        if link and has_guests(session, "view"):  # they read the log, and the link would give them control
            text = f"Port {port} is open. The dashboard has its preview link"
        with suppress(Problem):
            await session.running().ask(int, "logs.note", text=text, stream="system")
