from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.crashes.store import summary
from reflexbox.wire.channel import Channel


async def read(box: Box, channel: Channel, id: int | None = None) -> dict[str, Any]:
    """One crash in full, by default the newest, and all of them in brief."""
    box.probes.drain()
    crashes = list(reversed(box.crashes.kept.values()))
    chosen = next((crash for crash in crashes if id in (None, crash["id"])), None)
    if id is not None and not chosen:
        raise Problem(Code.NOT_FOUND, f"There is no crash {id}. Without an id, get_crashes lists them.")
    return {"crash": chosen, "crashes": list(map(summary, crashes))}
