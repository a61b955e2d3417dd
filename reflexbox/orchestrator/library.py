"""An app's side of its session: its `chat()`, its own tools, and what it tells the agent about itself."""

import asyncio
import json
import time
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Message, Run, RunKind, RunState, as_data
from reflexbox.orchestrator import outside, toolbox
from reflexbox.orchestrator.auth import Caller
from reflexbox.orchestrator.runs import briefing
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import validated
from reflexbox.orchestrator.tools.inside import state_rows
from reflexbox.wire.channel import Channel

if TYPE_CHECKING:
    from reflexbox.orchestrator.services import Services

DAY = 24 * 3600
PICK_UP_SECONDS = 1
"""An idle worker takes a run within milliseconds, so one that waits this long has no slot."""
LEAST_USD = 0.05
"""Less would not pay for a first turn."""
STATE_BYTES = 3000
WITHHELD = {"add_watch", "remove_watch", "remember", "enable_mcp_server"}
"""They outlast the run, and so its cap. The debugger is withheld too: a paused app could not take its answer."""


class Chat(BaseModel):
    message: Message
    system_prompt: str | None


class About(BaseModel):
    state: dict[str, Any]
    system_prompt: str | None
    tools: list[outside.OutsideTool]


class StateChange(BaseModel):
    keys: list[Annotated[str, Field(max_length=400)]] = Field(max_length=200)


class Chats:
    def __init__(self, services: "Services") -> None:
        self._runs = services.runs
        self._settings = services.runs.settings
        self._under_way = Counter[str]()
        self._starting: dict[str, asyncio.Lock] = {}

    async def answer(self, session: Session, channel: Channel, params: dict[str, Any]) -> str:
        """Each chat has its own conversation, so none waits for another, nor sees what another's user said."""
        chat = validated(Chat, params)
        if self._under_way[session.id] >= self._settings.app_chats:
            raise Problem(Code.UNAVAILABLE, "The agent has no free slot for this app (REFLEXBOX_APP_CHATS).")
        self._under_way[session.id] += 1
        try:
            async with self._starting.setdefault(session.id, asyncio.Lock()):  # so that two cannot share one budget
                run = await self._start(session, chat)
            return await self._await(session, run)
        finally:
            self._under_way -= Counter([session.id])
            if session.id not in self._under_way:
                del self._starting[session.id]

    async def _start(self, session: Session, chat: Chat) -> Run:
        recent = (RunRow.session_id == session.id, RunRow.kind == RunKind.APP, RunRow.created_at > time.time() - DAY)
        spent = sum(row.cost_usd if row.ended_at else row.caps["usd"] for row in self._runs.where(*recent))
        daily, caps = self._settings.app_daily_usd, self._settings.caps
        if daily - spent < LEAST_USD:
            raise Problem(Code.DENIED, f"The app has reached its cap of ${daily:g} a day (REFLEXBOX_APP_DAILY_USD).")
        offered = toolbox.offered(session.row.grants, agent=True)
        return await self._runs.start(
            session,
            session.row.owner_id,
            RunKind.APP,
            f"The app asks:\n{as_data('chat()', chat.message)}",
            evidence={"the app's system prompt": chat.system_prompt} if chat.system_prompt else None,
            tools=[tool.name for tool in offered if tool.name not in WITHHELD and tool.grant != "debug"],
            caps=caps.model_copy(update={"usd": min(caps.usd, self._settings.app_chat_usd, daily - spent)}),
        )

    async def _await(self, session: Session, run: Run) -> str:
        try:
            if not await self._runs.picked_up(run, PICK_UP_SECONDS):
                raise Problem(Code.UNAVAILABLE, "The agent has no free slot (REFLEXBOX_APP_SLOTS).")
            run = await self._runs.wait(Caller(session.row.owner_id), run)
        finally:
            for row in self._runs.where(RunRow.id == run.id):  # if the app has gone, nobody would get the answer
                self._runs.cancel(row)
        if run.state != RunState.DONE:
            raise Problem(Code.UNAVAILABLE, run.error or "The run failed.")
        return run.answer


async def _own_tools(session: Session) -> outside.Source | None:
    async def source(method: str, **params: Any) -> Any:
        return await session.ask_if_awake(object, method, **params)

    return source if session.connected and session.app.alive else None


async def _about(session: Session) -> About:
    return await session.ask(About, "inside.about")


async def _published(session: Session) -> str | None:
    about = await _about(session)
    rows = state_rows(about.state, STATE_BYTES)
    if about.tools:
        rows.append('Its own tools, for call_external_tool with server_name "app":')
        rows += [f"{tool.name}: {tool.description} {json.dumps(tool.input_schema)}" for tool in about.tools]
    return "\n".join(rows)


async def _system_prompt(session: Session) -> str | None:
    return (await _about(session)).system_prompt


def _attached(session: Session) -> str | None:
    note = "This app runs outside any sandbox. Only its log, its state and its own tools are within your reach."
    return note if session.row.runtime == "attached" else None


def _state_changed(session: Session, data: dict[str, Any]) -> None:
    session.publish("state", validated(StateChange, data).model_dump())


def serve_apps(services: "Services") -> None:
    services.sessions.hub.requests["app.chat"] = Chats(services).answer
    services.sessions.hub.listeners["state"] = _state_changed


outside.SOURCES.append(_own_tools)
briefing.SECTIONS.append(_attached)
briefing.CONTEXT |= {"what the app publishes": _published, "the app's system prompt": _system_prompt}
