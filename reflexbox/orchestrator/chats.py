"""Answers an app's own `chat()`."""

import asyncio
import time
from collections import Counter
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Message, Run, RunKind, RunState, as_data
from reflexbox.orchestrator.runs.catalog import offered
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.requests import validated
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.settings import DAY
from reflexbox.wire.channel import Channel

PICK_UP_SECONDS = 1
"""An idle worker takes a run within milliseconds, so one that waits this long has no slot."""
LEAST_USD = 0.05
"""Less would not pay for a first turn."""


class Chat(BaseModel):
    message: Message
    system_prompt: str | None


class Chats:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._settings = runs, runs.settings
        self._under_way = Counter[str]()
        self._starting = WeakValueDictionary[str, asyncio.Lock]()

    async def answer(self, session: Session, channel: Channel, params: dict[str, Any]) -> str:
        """Each chat has its own conversation, so none waits for another, nor sees what another's user said."""
        chat = validated(Chat, params)
        if self._under_way[session.id] >= self._settings.app_chats:
            raise Problem(Code.UNAVAILABLE, "The agent has no free slot for this app (REFLEXBOX_APP_CHATS).")
        self._under_way[session.id] += 1
        try:
            async with self._starting.setdefault(session.id, asyncio.Lock()):  # so that two cannot share one budget
                run = await self._start(session, chat)
            return await self._await(run)
        finally:
            self._under_way -= Counter([session.id])

    async def _start(self, session: Session, chat: Chat) -> Run:
        recent = (RunRow.session_id == session.id, RunRow.kind == RunKind.APP, RunRow.created_at > time.time() - DAY)
        spent = sum(row.cost_usd if row.ended_at else row.caps["usd"] for row in self._runs.where(*recent))
        daily, caps = self._settings.app_daily_usd, self._settings.caps
        if daily - spent < LEAST_USD:
            raise Problem(Code.DENIED, f"The app has reached its cap of ${daily:g} a day (REFLEXBOX_APP_DAILY_USD).")
        # The debugger is withheld too: a paused app could not take its answer.
        safe = {
            name: tool for name, tool in self._runs.catalog.items() if not tool.outlasts_run and tool.grant != "debug"
        }
        return await self._runs.start(
            session,
            session.row.owner_id,
            RunKind.APP,
            f"The app asks:\n{as_data('chat()', chat.message)}",
            evidence={"the app's system prompt": chat.system_prompt} if chat.system_prompt else None,
            tools=[tool.name for tool in offered(safe, session.row.grants, agent=True)],
            caps=caps.model_copy(update={"usd": min(caps.usd, self._settings.app_chat_usd, daily - spent)}),
        )

    async def _await(self, run: Run) -> str:
        try:
            if not await self._runs.picked_up(run, PICK_UP_SECONDS):
                raise Problem(Code.UNAVAILABLE, "The agent has no free slot (REFLEXBOX_APP_SLOTS).")
            run = await self._runs.wait(run)
        finally:
            self._runs.cancel_all(RunRow.id == run.id)  # if the app has gone, nobody would get the answer
        if run.state != RunState.DONE:
            raise Problem(Code.UNAVAILABLE, run.error or "The run failed.")
        return run.answer
