"""Asking the agent and reading its conversations; and the routes through which a worker does a run."""

from typing import Annotated

from fastapi import APIRouter, Depends

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import (
    Assignment,
    Conversation,
    Orders,
    Outcome,
    Progress,
    Question,
    Run,
    RunKind,
    ToolUse,
    Transcript,
)
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.api.access import AnyCaller, ControlledSession, Person, TheServices, VisibleSession
from reflexbox.orchestrator.runs.tables import ConversationRow, RunRow
from reflexbox.orchestrator.toolbox import Call

router = APIRouter(tags=["agent"])


@router.post("/sessions/{session_id}/runs", status_code=201)
async def ask(services: TheServices, session: ControlledSession, caller: Person, question: Question) -> Run:
    """Returns at once. Follow the run in the session's events after its `first_event`."""
    return await services.runs.start(
        session, caller.user_id, RunKind.CHAT, question.message, conversation_id=question.conversation_id
    )


@router.get("/runs/{run_id}")
async def get_run(services: TheServices, caller: Person, run_id: str) -> Run:
    return Run.model_validate(services.runs.get(run_id, caller.sees()))


@router.post("/runs/{run_id}/cancel")
async def cancel_run(services: TheServices, caller: Person, run_id: str) -> Run:
    run = services.runs.get(run_id, caller.sees())
    session = services.sessions.get(caller, run.session_id)  # its holder may be in the middle of one of the run's calls
    services.auth.require(caller, session.row, "control")
    return services.runs.cancel(run)


@router.get("/sessions/{session_id}/conversations")
async def list_conversations(services: TheServices, session: VisibleSession) -> list[Conversation]:
    """Newest first."""
    rows = services.runs.conversations.where(ConversationRow.session_id == session.id)
    return [Conversation.model_validate(row) for row in rows]


@router.post("/sessions/{session_id}/conversations", status_code=201)
async def start_conversation(services: TheServices, session: ControlledSession) -> Conversation:
    """An empty chat, which later questions go to."""
    runs = services.runs
    return Conversation.model_validate(runs.conversations.open(session, RunKind.CHAT, runs.settings.model))


@router.get("/conversations/{conversation_id}")
async def read_transcript(services: TheServices, caller: Person, conversation_id: str) -> Transcript:
    conversations = services.runs.conversations
    return conversations.transcript(conversations.get(conversation_id, caller.sees()))


async def _own_run(run_id: str, services: TheServices, caller: AnyCaller) -> RunRow:
    if caller.run_id != run_id:
        raise Problem(Code.NOT_FOUND, f"There is no run {run_id} for this token.")
    run = services.runs.get(run_id)
    services.sessions.get(caller, run.session_id)  # only its holder moves a run
    return run


OwnRun = Annotated[RunRow, Depends(_own_run)]
"""The run in the path, for the worker that holds its token."""


@router.post("/runs/{run_id}/claim", tags=["workers"])
async def claim_run(services: TheServices, run: OwnRun) -> Assignment:
    return services.assignments.claim(run)


@router.post("/runs/{run_id}/progress", tags=["workers"])
async def report_progress(services: TheServices, run: OwnRun, progress: Progress) -> Orders:
    return services.assignments.progress(run, progress)


@router.post("/runs/{run_id}/calls", tags=["workers"])
async def use_tool(services: TheServices, run: OwnRun, caller: AnyCaller, use: ToolUse) -> Reply:
    """A tool call that keeps to the run's own tools, and ends when the run does."""
    call = Call(services, services.sessions.get(caller, run.session_id), caller)
    return await services.assignments.use_tool(run, call, use)


@router.post("/runs/{run_id}/finish", tags=["workers"])
async def finish_run(services: TheServices, run: OwnRun, outcome: Outcome) -> Run:
    return services.assignments.finish(run, outcome)
