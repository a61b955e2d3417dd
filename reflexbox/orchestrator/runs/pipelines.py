"""What reviews and fixes share. Each is a pipeline: a record in SQL, whose steps are each one task for a model."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import String, update
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Agent
from reflexbox.models.runs import Run
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.runs.tables import ConversationRow, RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import OfSession, Table

WORKING: list[Grant] = ["debug", "shell", "write"]
"""The grants of a fork in which code is run."""
CANCELLED = "It was cancelled."
CHAT_ADVICE = re.compile(r" (Ask again|Start a new conversation|The conversation is saved).*")
"""The end of a run's error that holds only for a chat."""


class PipelineRow(OfSession):
    __abstract__ = True
    user_id: Mapped[str]
    agent: Mapped[Agent] = mapped_column(String)
    budget: Mapped[float | None]


class PipelineStepRow(Table):
    __abstract__ = True
    state: Mapped[Literal["waiting", "running", "done", "missed"]] = mapped_column(String, default="waiting")
    settled: Mapped[bool] = mapped_column(default=False)
    """Whether nothing more may be handed in."""
    error: Mapped[str | None]
    run_id: Mapped[str | None] = mapped_column(index=True)
    fork_id: Mapped[str | None]
    cost_usd: Mapped[float] = mapped_column(default=0)


Row = TypeVar("Row", bound=PipelineRow)


class PipelineRecord(ABC, Generic[Row]):
    table: type[Row]
    kind: str
    """Of the event that tells of each change."""

    def __init__(self, db: Database, events: Events, session: Session, id: str) -> None:
        self.db, self.session, self.id = db, session, id
        self._events = events

    @property
    def row(self) -> Row:
        if row := self.db.get(self.table, self.id):
            return row
        raise Problem(Code.NOT_FOUND, f"{self.kind.capitalize()} {self.id} was removed.")

    @abstractmethod
    def summary(self) -> BaseModel: ...

    def change(self, **values: Any) -> None:
        self.db.execute(update(self.table).filter_by(id=self.id).values(values))
        self._announce()

    def keep_transcript(self, run: Run, title: str) -> None:
        """Move a run to the pipeline's own session, so that it outlives its fork."""
        with self.db.transaction() as sql:
            sql.execute(update(RunRow).filter_by(id=run.id).values(session_id=self.session.id))
            kept = {"session_id": self.session.id, "title": title}
            sql.execute(update(ConversationRow).filter_by(id=run.conversation_id).values(kept))

    async def until(self, condition: Callable[[], object]) -> None:
        await self._events.until(self.session.id, self.kind, condition)

    def _announce(self) -> None:
        self.session.publish(self.kind, self.summary().model_dump())
