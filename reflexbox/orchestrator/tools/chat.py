"""The built-in agent, as a tool for outside clients."""

from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Message, RunKind, RunState
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool


@tool("control", for_agent=False)
async def chat(call: Call, message: Annotated[Message, doc("A question or a task.")]) -> Reply:
    """Ask Reflexbox's own agent about the app, and wait for its answer. It continues one conversation, has
    this session's grants, and needs ANTHROPIC_API_KEY."""
    runs = call.parts.runs
    run = await runs.wait(await runs.start(call.session, call.caller.user_id, RunKind.CHAT, message))
    if run.state == RunState.FAILED:
        raise Problem(Code.UNAVAILABLE, run.error or "The run failed.")
    return Reply(text=run.error or run.answer, data=run)
