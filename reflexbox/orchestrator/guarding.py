"""Runs a shell command past the guard in the sandbox, which knows what is on its PATH."""

import asyncio
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import validated
from reflexbox.toolkit import records

T = TypeVar("T")


class Verdict(BaseModel):
    decision: Literal["block", "advise", "raw", "allow"]
    tool: str | None = Field(None, pattern=r"^[\w-]{1,20}$")
    on_path: bool | None = None
    message: str = ""


async def run_guarded(session: Session, shape: type[T], command: str, **job: Any) -> tuple[T, str]:
    """What `shell.run` replies, and what to add to that, if anything. Raises if the command is blocked."""
    try:
        actions, advice = records.chosen_actions(), ""
    except ValueError as error:
        actions, advice = None, f"[The guard is off, because the server's {records.ACTIONS_FILE} is wrong: {error}.]"
    verdict, reply = await session.ask(tuple[Verdict, Any], "guard.run", command=command, actions=actions, **job)
    if actions is not None:  # once the reply has gone
        asyncio.get_running_loop().call_soon(records.count, verdict.decision, verdict.tool, verdict.on_path)
    if verdict.decision == "block":
        raise Problem(Code.DENIED, verdict.message)
    return validated(shape, reply), f"[{verdict.message}]" if verdict.decision == "advise" else advice
