"""What reviews and fixes share. Each is a pipeline: a record in SQL, whose steps are each one task for a model."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, String, select, update
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Agent
from reflexbox.models.runs import Run
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import ConversationRow, RunRow
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import OfSession, SessionRow, Table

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


Record = TypeVar("Record", bound=PipelineRecord[Any])


@dataclass
class PipelineJob(Generic[Record]):
    """Whatever is started is stored first, so after a restart a step finds its fork and its run, and waits for that."""

    sessions: Sessions
    forks: Forks
    runs: Runs
    record: Record
    made: set[str | None] = field(default_factory=set)
    """The ids of the steps' forks, which SQL forgets when the pipeline's session is removed."""

    def fork_of(self, step: PipelineStepRow) -> Session | None:
        return self.sessions.find(step.fork_id)


Job = TypeVar("Job", bound=PipelineJob[Any])


class Pipelines(ABC, Generic[Record, Job]):
    """All of one kind. It keeps a task on each that has work left."""

    record_type: type[Record]
    at_work: ColumnElement[bool]

    def __init__(self, db: Database, events: Events, sessions: Sessions, forks: Forks, runs: Runs) -> None:
        self._db, self._sessions, self._forks, self._runs = db, sessions, forks, runs
        self._record: Callable[[Session, str], Record] = partial(self.record_type, db, events)
        self._table = self.record_type.table
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}

    def where(self, *conditions: ColumnElement[bool]) -> list[Record]:
        """Newest first."""
        query = select(self._table.id, self._table.session_id).join(SessionRow).where(*conditions)
        rows = self._db.rows(query.order_by(self._table.created_at.desc()))
        return [self._record(self._sessions.where(SessionRow.id == session)[0], id) for id, session in rows]

    def job(self, record: Record) -> Job:
        """Of one that is at work. It is started if need be."""
        if record.id not in self._jobs or self._jobs[record.id][1].done():
            self._sessions.hold(record.session)
            job = self._new_job(record)
            self._jobs[record.id] = job, asyncio.create_task(self._see_through(job))
        return self._jobs[record.id][0]

    async def reconcile(self) -> None:
        """Take up those that a restart left, and clear up after those whose session was removed."""
        for record in self.where(self.at_work):
            with suppress(Problem):  # another server has the session
                self.job(record)
        for id in list(self._jobs):
            if not self.where(self._table.id == id, self.at_work):
                job, task = self._jobs.pop(id)
                task.cancel()
                for fork in self._sessions.where(SessionRow.id.in_(job.made)):
                    await self._sessions.remove(fork)

    def close(self) -> None:
        for _, task in self._jobs.values():
            task.cancel()

    @abstractmethod
    def _new_job(self, record: Record) -> Job: ...

    @abstractmethod
    async def _see_through(self, job: Job) -> None: ...
