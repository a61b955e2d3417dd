"""A live session: its record, with its sandbox, its vault and its link."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.hearing import Hearing
from reflexbox.orchestrator.sessions.record import Record
from reflexbox.orchestrator.sessions.requests import Request
from reflexbox.orchestrator.sessions.sandbox import Sandbox
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.store.vault import Vault
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer

T = TypeVar("T")

LINK_SECONDS = 10
UNSAID_LINES = 50

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hooks:
    """How the layers above learn of what happens in a session."""

    says: Mapping[str, Callable[["Session", dict[str, Any]], None]]
    """The events that a sandbox may send, by kind. Others are dropped."""
    asks: Mapping[str, Callable[["Session", Channel, dict[str, Any]], Awaitable[Any]]]
    """The calls that a sandbox may make, by method. Others are refused."""
    woken: Callable[["Session", Supervisor], Awaitable[None]]
    """It ends before anyone else gets the supervisor."""
    idle: Callable[["Session"], Awaitable[None]]
    """Before a stop that nobody asked for."""
    files_seen: Callable[["Session", Tree], Awaitable[None]]


class Session(Record):
    def __init__(self, row: SessionRow, db: Database, events: Events, fleet: Fleet, hooks: Hooks) -> None:
        super().__init__(row, db, events, fleet.settings)
        self.vault = Vault(row.id, fleet.settings)
        self.sandbox = Sandbox(self, fleet, Hearing(self, self._hear), self._serve, self._woken)
        self.files_seen = partial(hooks.files_seen, self)
        self.link: Peer | None = None
        self.host_stamp: object = None
        """Of the user's files, as a tool call last caught up with them."""
        self.clashes: list[str] = []
        """The files that it could not sync."""
        self.has_extensions = True
        """Until the sandbox has said that its install compiled none of the project's code."""
        self.used_at = time.monotonic()
        self.ran_at = 0.0
        """When the app was last seen running."""
        self.chores: dict[str, asyncio.Task[None]] = {}
        self._hooks = hooks
        self._unsaid = deque[tuple[str, str]](maxlen=UNSAID_LINES)
        self._uses = 0
        self._granted: dict[asyncio.Timeout, Grant] = {}
        self._link_due = 0.0

    async def wake(self) -> Supervisor:
        """For a person's or an agent's sake. A chore takes `sandbox.running()`, which neither wakes nor is a use."""
        self.used_at = time.monotonic()
        return await self.sandbox.wake()

    async def wake_and_ask(self, request: Request[T]) -> T:
        with self.in_use():
            return await (await self.sandbox.wake()).ask(request)

    async def note(self, text: str, stream: str = "system") -> None:
        """Write a line of our own into the app's log. It waits for a sandbox that is stopped, and does not wake it."""
        try:
            await self.sandbox.running().note(text, stream)
        except Problem:
            if not self.sandbox.connected:
                self._unsaid.append((text, stream))

    async def _woken(self, supervisor: Supervisor) -> None:
        while self._unsaid:
            await supervisor.note(*self._unsaid.popleft())
        await self._hooks.woken(self, supervisor)

    @contextmanager
    def tolerating(self, lack: str = "", *, warn: bool = False) -> Iterator[None]:
        """A `Problem` ends the block, and goes only to the server's log. `lack` is what the session then has not."""
        try:
            yield
        except Problem as problem:
            (log.warning if warn else log.info)("Session %s%s: %s", self.id, lack and f" has no {lack}", problem)

    def start_chore(self, name: str, work: Callable[[], Awaitable[None]], *, warn: bool = False) -> None:
        """In the background, unless one of that name is under way."""

        async def attempt() -> None:
            try:
                with self.tolerating(warn=warn):
                    await work()
            finally:
                del self.chores[name]

        if name not in self.chores:
            self.chores[name] = asyncio.create_task(attempt())

    def cancel_chore(self, name: str) -> None:
        if chore := self.chores.get(name):
            chore.cancel()

    def expect_link(self) -> None:
        """A link is starting or reconnecting, so a sync should wait a moment for it."""
        self._link_due = time.monotonic() + LINK_SECONDS

    async def wait_for_link(self) -> Peer | None:
        while self.row.linked and not self.link and time.monotonic() < self._link_due:
            await asyncio.sleep(0.02)
        return self.link

    @property
    def busy(self) -> bool:
        return bool(self._uses)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The session is not idle during this block, and was last used when it ends."""
        self._uses += 1
        try:
            yield
        finally:
            self._uses -= 1
            self.used_at = time.monotonic()

    @asynccontextmanager
    async def granted(self, grant: Grant) -> AsyncIterator[None]:
        """A block that needs a grant, and is cut short when that is taken away."""
        if grant not in self.row.grants:
            raise Problem(Code.DENIED, f"That needs the {grant} grant. Start the session with --{grant}.")
        block = asyncio.timeout(None)
        try:
            async with block:
                self._granted[block] = grant
                yield
        except TimeoutError:
            if not block.expired():
                raise
            raise Problem(Code.DENIED, f"The {grant} grant was taken away.") from None
        finally:
            del self._granted[block]

    def update(self, **values: Any) -> None:
        super().update(**values)
        for block, grant in self._granted.items():
            if grant not in self.row.grants and not block.expired():
                block.reschedule(0)

    def _hear(self, kind: str, data: dict[str, Any]) -> None:
        if listener := self._hooks.says.get(kind):
            listener(self, data)

    async def _serve(self, channel: Channel, method: str, params: dict[str, Any]) -> Any:
        if method not in self._hooks.asks:
            raise Problem(Code.DENIED, "A sandbox may not ask for that.")
        return await self._hooks.asks[method](self, channel, params)
