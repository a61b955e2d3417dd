from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.calls import shell
from reflexbox.sandbox.guard import verdicts
from reflexbox.wire.channel import Channel


async def run(
    box: Box,
    channel: Channel,
    command: str,
    actions: dict[str, str] | None,
    cwd: str,
    env: dict[str, str],
    wait: float,
    until_paused: bool,
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The verdict on a command, and what `shell.run` makes of one that is not blocked. No `actions`, no guard."""
    verdict = {"decision": "allow"} if actions is None else verdicts.judge(command, actions)
    blocked = verdict["decision"] == "block"
    return verdict, None if blocked else await shell.run(box, channel, command, cwd, env, wait, until_paused)


def require(command: str, actions: dict[str, str] | None) -> None:
    """For a command that another call runs."""
    if actions is not None and (verdict := verdicts.judge(command, actions))["decision"] == "block":
        raise Problem(Code.DENIED, verdict["message"])
