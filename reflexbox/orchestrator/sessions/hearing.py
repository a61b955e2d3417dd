"""Follows a sandbox's numbered events, from where the session last left off. Each is validated before it is heard."""

import asyncio
import json
import logging
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import AppState
from reflexbox.orchestrator.policy.rates import Bucket
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.record import Record
from reflexbox.orchestrator.sessions.requests import validated
from reflexbox.orchestrator.sessions.supervisor import Supervisor

EVENTS_PER_SECOND, EVENT_BURST, EVENT_UNIT = 100, 2000, 8192
"""A sandbox's events wait past this rate. Each `EVENT_UNIT` bytes count as one more."""
MAX_EVENT = 2**20

log = logging.getLogger(__name__)


class Numbered(BaseModel):
    number: int = Field(ge=0, lt=2**63)


class SandboxEvent(Numbered):
    kind: str
    data: dict[str, Any]


class StateChange(BaseModel):
    keys: list[Annotated[str, Field(max_length=400)]] = Field(max_length=200)


def pass_on(kind: str, shape: type[BaseModel], record: Record, data: dict[str, Any]) -> None:
    record.publish(kind, validated(shape, data).model_dump())


def note_app(record: Record, data: dict[str, Any]) -> None:
    record.news = None
    record.update(app=validated(AppState, data).model_dump())


class Hearing:
    def __init__(self, record: Record, hear: Callable[[str, dict[str, Any]], None]) -> None:
        self._record, self._hear = record, hear
        self._pace = Bucket(EVENTS_PER_SECOND, EVENT_BURST)

    async def follow(self, supervisor: Supervisor) -> None:
        """Until the stream ends. Whatever ends this closes the stream, so that the reconciler connects again."""
        try:
            while True:
                for sent in await supervisor.ask(calls.box_events(after=self._record.row.event_cursor, wait=60)):
                    self._pace.spend((size := len(json.dumps(sent))) / EVENT_UNIT)
                    self._take(sent, size)
                    await asyncio.sleep(self._pace.take())
                await asyncio.sleep(self._pace.take())
        except Problem as problem:
            log.info("Session %s: %s", self._record.id, problem)
        finally:
            await supervisor.close()

    def _take(self, sent: Any, size: int) -> None:
        """An event that is not valid costs only itself."""
        number = None
        try:
            number = validated(Numbered, sent).number
            if size > MAX_EVENT:
                raise Problem(Code.TOO_LARGE, f"It has {size} bytes.")
            event = validated(SandboxEvent, sent)
            self._hear(event.kind, event.data)
        except OperationalError:  # the database is at fault, so the event comes again
            raise
        except Exception as error:
            log.warning("Session %s: dropped an event: %s", self._record.id, error)
        if number is not None:
            self._record.store(event_cursor=number)
