"""A session's network."""

from typing import Any

from reflexbox.orchestrator.network.policy import Policy
from reflexbox.orchestrator.network.proxy import METHOD, proxy
from reflexbox.orchestrator.sessions.session import Hub, Session
from reflexbox.wire.channel import Channel


def serve_network(hub: Hub) -> None:
    hub.requests[METHOD] = _proxy


async def _proxy(session: Session, channel: Channel, params: dict[str, Any]) -> None:
    await proxy(channel, Policy())
