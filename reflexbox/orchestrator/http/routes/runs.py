"""Asking the agent and reading its conversations; and the routes through which a worker does a run."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import (
    Assignment,
    Conversation,
    Orders,
    Outcome,
    Progress,
    Question,
    Result,
    Run,
    RunKind,
    ToolUse,
    Transcript,
)
from reflexbox.orchestrator.http.access import AnyCaller, ControlledSession, Person, TheParts, VisibleSession
from reflexbox.orchestrator.runs.tables import ConversationRow, RunRow
from reflexbox.orchestrator.tools import toolbox
from reflexbox.orchestrator.tools.toolbox import Call

router = APIRouter(tags=["agent"])


@router.post("/sessions/{session_id}/runs", status_code=201)
async def ask(request: Request, parts: TheParts, session: ControlledSession, caller: Person, question: Question) -> Run:
    """Returns at once. Follow the run in the session's events after its `first_event`."""
    return await parts.runs.start(
        session,
        caller.user_id,
        RunKind.CHAT,
        question.message,
        conversation_id=question.conversation_id,
        in_browser="origin" in request.headers,  # which a browser adds to every POST, and no other client does
    )


@router.get("/runs/{run_id}")
async def get_run(parts: TheParts, caller: Person, run_id: str) -> Run:
    return Run.model_validate(parts.runs.get(run_id, caller.sees()))


@router.post("/runs/{run_id}/cancel")
async def cancel_run(parts: TheParts, caller: Person, run_id: str) -> Run:
    run = parts.runs.get(run_id, caller.sees())
    session = parts.sessions.get(caller, run.session_id)  # its holder may be in the middle of one of the run's calls
    parts.auth.require(caller, session.row, "control")
    return parts.runs.cancel(run)


@router.get("/sessions/{session_id}/conversations")
async def list_conversations(parts: TheParts, session: VisibleSession) -> list[Conversation]:
    """Newest first."""
    rows = parts.runs.conversations.where(ConversationRow.session_id == session.id)
    return [Conversation.model_validate(row) for row in rows]


@router.post("/sessions/{session_id}/conversations", status_code=201)
async def start_conversation(parts: TheParts, session: ControlledSession) -> Conversation:
    """An empty chat, which later questions go to."""
    runs = parts.runs
    return Conversation.model_validate(runs.conversations.open(session, RunKind.CHAT, runs.settings.model))


@router.get("/conversations/{conversation_id}")
async def read_transcript(parts: TheParts, caller: Person, conversation_id: str) -> Transcript:
    conversations = parts.runs.conversations
    return conversations.transcript(conversations.get(conversation_id, caller.sees()))


async def _own_run(run_id: str, parts: TheParts, caller: AnyCaller) -> RunRow:
    if caller.run_id != run_id:
        raise Problem(Code.NOT_FOUND, f"There is no run {run_id} for this token.")
    run = parts.runs.get(run_id)
    parts.sessions.get(caller, run.session_id)  # only its holder moves a run
    return run


OwnRun = Annotated[RunRow, Depends(_own_run)]
"""The run in the path, for the worker that holds its token."""


@router.post("/runs/{run_id}/claim", tags=["workers"])
async def claim_run(parts: TheParts, run: OwnRun) -> Assignment:
    return parts.assignments.claim(run)


@router.post("/runs/{run_id}/progress", tags=["workers"])
async def report_progress(parts: TheParts, run: OwnRun, progress: Progress) -> Orders:
    return parts.assignments.progress(run, progress)


@router.post("/runs/{run_id}/calls", tags=["workers"])
async def use_tool(parts: TheParts, run: OwnRun, caller: AnyCaller, use: ToolUse) -> Result:
    """A tool call that keeps to the run's own tools, and ends when the run does."""
    call = Call(parts, parts.sessions.get(caller, run.session_id), caller)
    return await parts.assignments.use_tool(run, partial(toolbox.run, call), use)


@router.post("/runs/{run_id}/finish", tags=["workers"])
async def finish_run(parts: TheParts, run: OwnRun, outcome: Outcome) -> Run:
    return await parts.assignments.finish(run, outcome)
