"""Waiting for the app to get somewhere."""

import asyncio
import time
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import AppState, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Waited
from reflexbox.orchestrator.text import debugging, rendering
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

Port = Annotated[int | None, doc("A port that the app listens on.", gt=0, lt=2**16)]
TAIL_LINES = 10
FIRST_PORT_SECONDS, NEXT_PORT_SECONDS = 120, 15
"""How long after its start an app may be about to open one."""


async def standing(call: Call, app: AppState) -> list[str]:
    """How the app stands; for one that is paused, the whole stop."""
    if app.state == "paused" and call.has("debug"):
        return debugging.state_rows(await call.ask(calls.debug_state(wait=0)))
    return [rendering.app_state(app)]


def is_opening(app: AppState, ports: list[int]) -> bool:
    most = NEXT_PORT_SECONDS if ports else FIRST_PORT_SECONDS
    return app.state == "starting" or (app.state == "running" and time.time() - (app.started_at or 0) < most)


async def until_open(call: Call, port: int | None, seconds: float) -> Waited:
    """An app that is starting, or has only just started, is given the time to open this port, or any."""
    deadline = time.monotonic() + seconds
    while True:
        waited = await call.ask(calls.waiting_until(wait=0))
        is_open = port in waited.ports if port else waited.ports
        if is_open or not is_opening(waited.app, waited.ports) or time.monotonic() > deadline:
            return waited
        await asyncio.sleep(0.1)


@tool("view", in_reviews="running")
async def wait_for(
    call: Call,
    pattern: Annotated[
        Text | None, doc("A regular expression for a line of output, ignoring case.", min_length=1, max_length=2000)
    ] = None,
    port: Port = None,
    exit: Annotated[bool, doc("Wait for the app to end.")] = False,
    stop: Annotated[bool, doc("Wait for the debugger to pause the app.")] = False,
    after: Annotated[int | None, doc("Match only past this log line. By default, all of this start.", ge=0)] = None,
    timeout: Annotated[int, doc("Milliseconds.", ge=0, le=600_000)] = 30_000,
) -> Reply:
    """Wait for a line of output, an open port, an exit or a debugger stop, in place of polling.

    Any wait also ends when the app exits or the debugger pauses it.
    """
    if not (pattern or port or exit or stop):
        raise Problem(Code.INVALID, "Say what to wait for: pattern, port, exit or stop.")
    waited = await call.ask(calls.waiting_until(wait=timeout / 1000, pattern=pattern, port=port, after=after))
    if waited.line:
        return Reply(text=f"Matched: {rendering.log_line(waited.line)}", data=waited)
    if waited.outcome == "port":
        return Reply(text=f"Port {port} is open.", data=waited)
    rows = await standing(call, waited.app)
    if waited.outcome == "timeout":
        alive = ", and the app is still running" if waited.app.alive else ""
        rows.insert(0, f"Waited {timeout / 1000:g} s{alive}.")
    if pattern:
        rows.append("No line matched.")
    if port:
        rows.append(f"Port {port} is not open. Open ports: {', '.join(map(str, waited.ports)) or 'none'}.")
    page = await call.ask(calls.logs_read(after=None, count=TAIL_LINES))
    rows += rendering.log_tail(page, waited.app.first_line - 1, limit=3000)
    return Reply(text="\n".join(rows), data=waited)
