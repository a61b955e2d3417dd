"""Puts a shell command to the guard in the sandbox, which knows what is on its PATH."""

from typing import Literal

from pydantic import BaseModel, Field

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.toolkit import records


class Verdict(BaseModel):
    decision: Literal["block", "advise", "raw", "allow"]
    tool: str | None = Field(None, pattern=r"^[\w-]{1,20}$")
    on_path: bool | None = None
    message: str = ""


async def advice_on(session: Session, command: str) -> str:
    """What to add to the command's reply, if anything. Raises if the command is blocked."""
    try:
        actions = records.chosen_actions()
    except ValueError as error:
        return f"[The guard is off, because the server's {records.ACTIONS_FILE} is wrong: {error}.]"
    verdict = await session.ask(Verdict, "guard.judge", command=command, actions=actions)
    records.count(verdict.decision, verdict.tool, verdict.on_path)
    if verdict.decision == "block":
        raise Problem(Code.DENIED, verdict.message)
    return f"[{verdict.message}]" if verdict.decision == "advise" else ""
