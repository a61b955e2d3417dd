"""The app's own tools, as a source for `orchestrator/outside.py`."""

from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel

SERVER = "app"


async def list(box: Box, channel: Channel) -> dict[str, Any]:
    await box.inside.processes.catch_up()
    tools = {tool["name"]: tool for process in box.inside.processes.ranked() for tool in process.tools}
    server = {"name": SERVER, "enabled": True, "source": "the app's own tools", "tools": [*tools.values()]}
    return {"servers": [server] if tools else []}


async def enable(box: Box, channel: Channel, server: str, digest: str) -> None:
    raise Problem(Code.NOT_FOUND, f"The app has no server {server} to enable.")


async def call(box: Box, channel: Channel, server: str, tool: str, arguments: dict[str, Any], wait: float) -> Any:
    processes = box.inside.processes
    owners = [process for process in processes.ranked() if process.tools]
    if server != SERVER or not owners:
        raise Problem(Code.NOT_FOUND, f"The app has no server {server}.")
    # Among a cluster's workers, the one that is waiting for the agent.
    for process in sorted(owners, key=lambda process: not process.chats):
        if any(each["name"] == tool for each in process.tools):
            return await processes.ask(process, "tool", wait, name=tool, args=arguments)
    names = ", ".join(sorted({each["name"] for process in owners for each in process.tools}))
    raise Problem(Code.INVALID, f"The app has no tool {tool}, only: {names}.")
