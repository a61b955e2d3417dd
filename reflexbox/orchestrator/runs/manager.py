"""Starting runs, moving them through their life cycle, and keeping the queue in line with SQL."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, and_, select, update

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import CANCELLED, Caps, Run, RunKind, RunState, as_data
from reflexbox.orchestrator.changes import checkpoints
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.runs import briefing
from reflexbox.orchestrator.runs.catalog import Catalog
from reflexbox.orchestrator.runs.conversations import Conversations
from reflexbox.orchestrator.runs.lifecycle import LEASED, WORKING, Step, after
from reflexbox.orchestrator.runs.queue import Queue
from reflexbox.orchestrator.runs.settings import AgentSettings
from reflexbox.orchestrator.runs.tables import ConversationRow, RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import SessionRow, new_id

MAX_CLAIMS = 3
TITLE_LENGTH = 80

log = logging.getLogger(__name__)


class Runs:
    """Like all of the store, this is used on the event loop only."""

    def __init__(
        self, settings: AgentSettings, db: Database, auth: Auth, events: Events, queue: Queue, catalog: Catalog
    ) -> None:
        self.settings, self.catalog = settings, catalog
        self.conversations = Conversations(db, catalog)
        self.on_end: list[Callable[[Run], None]] = []
        """Told of each run that ends, so that a pipeline can start its next one."""
        self._db, self._auth, self._events, self._queue = db, auth, events, queue
        self._offers: set[asyncio.Task[None]] = set()

    async def start(
        self,
        session: Session,
        user_id: str,
        kind: RunKind,
        question: str,
        *,
        conversation_id: str | None = None,
        evidence: dict[str, str] | None = None,
        model: str | None = None,
        tools: Collection[str] | None = None,
        caps: Caps | None = None,
        run_id: str | None = None,
        in_browser: bool | None = None,
    ) -> Run:
        """Queue a run and return at once.

        Without a `conversation_id`, a chat goes on in the session's newest one and any other run opens its
        own. `tools` narrows what the grants allow in a conversation that this opens. `evidence` is text from
        the app by its source, which the model gets as data; `question` is taken as the person's own words.
        A caller that must start a run exactly once stores its `run_id` first, and looks for it after a restart.
        """
        question, evidence = session.row.mask.text(question), session.row.mask.data(evidence)
        if kind == RunKind.REVIEW:  # it sees its brief, whole, and nothing else; and it edits only a throwaway
            context = [as_data(source, text) for source, text in (evidence or {}).items()]
        else:
            await checkpoints.before_run(session, " ".join(question.split())[:TITLE_LENGTH])
            conversation = self._earlier(session, kind, conversation_id)
            previous = self._last_answered(conversation) if conversation else None
            occasion = briefing.Occasion(self._db, session, kind, previous, in_browser)
            context = await briefing.context(occasion, evidence or {})
        model = model or self.settings.model_for(kind)
        if earlier := self._earlier(session, kind, conversation_id):  # another question may have opened one meanwhile
            conversation = self.conversations.continued(session, earlier, model)
        else:
            conversation = self.conversations.open(session, kind, model, tools)
        row = RunRow(
            id=run_id or new_id(),
            session_id=session.id,
            conversation_id=conversation.id,
            user_id=user_id,
            kind=kind,
            model=model,
            question=question,
            context=context,
            caps=(caps or self.settings.caps).model_dump(),
            first_event=self._events.newest(),
        )
        with self._db.transaction() as sql:
            sql.add_all([conversation, row])
            conversation.title = conversation.title or " ".join(question.split())[:TITLE_LENGTH]
        self.announce(row)
        self._dispatch(RunRow.session_id == session.id)
        return Run.model_validate(self.get(row.id))

    def where(self, *conditions: ColumnElement[bool]) -> list[RunRow]:
        """Oldest first."""
        return self._db.scalars(select(RunRow).join(SessionRow).where(*conditions).order_by(RunRow.created_at))

    def get(self, run_id: str, *conditions: ColumnElement[bool]) -> RunRow:
        if found := self.where(RunRow.id == run_id, *conditions):
            return found[0]
        raise Problem(Code.NOT_FOUND, f"There is no run {run_id}.")

    async def wait(self, run: Run | RunRow) -> Run:
        """The run once it has ended."""
        await self._events.until(run.session_id, "run", lambda: self.get(run.id).ended_at)
        return Run.model_validate(self.get(run.id))

    async def picked_up(self, run: Run, seconds: float) -> bool:
        """Whether a worker takes the run off its queue in that time."""
        await asyncio.shield(asyncio.gather(*self._offers))
        deadline = time.monotonic() + seconds
        while run.id in await asyncio.to_thread(self._queue.waiting, run.kind):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.02)
        return True

    def cancel(self, row: RunRow) -> Run:
        """Cancelling a run that has ended changes nothing."""
        return Run.model_validate(row) if RunState(row.state).ended else self.move(row, Step.CANCEL)

    def cancel_all(self, *conditions: ColumnElement[bool]) -> None:
        for row in reversed(self.where(*conditions, RunRow.ended_at.is_(None))):
            self.cancel(row)  # the newest first, so that cancelling one does not start the next

    def move(self, row: RunRow, step: Step, **values: Any) -> Run:
        state = after(row.state, step)
        values |= {"state": state, "lease_until": self.lease_end()}
        if state.ended:
            values["ended_at"] = time.time()
        if state == RunState.CANCELLED:
            values["error"] = CANCELLED.error
        # The old state is in the condition, so of two orchestrators that try one step only one wins.
        change = update(RunRow).filter_by(id=row.id, state=row.state, claims=row.claims).values(**values)
        moved = self._db.scalar(change.returning(RunRow))
        if moved is None:
            raise Problem(Code.CONFLICT, f"Run {row.id} has just changed. Try again.")
        run = self.announce(moved)
        if state.ended or state == RunState.QUEUED:
            self._auth.revoke_run(run.id)  # which shuts out a worker that was only slow
        if state == RunState.QUEUED:
            self._offer(moved)
        if state.ended:
            self._dispatch(RunRow.session_id == run.session_id)
            for listener in self.on_end:
                listener(run)
        return run

    def announce(self, row: RunRow) -> Run:
        run = Run.model_validate(row)
        self._events.publish(run.session_id, "run", run.model_dump())
        return run

    def lease_end(self) -> float:
        return time.time() + self.settings.run_lease_seconds

    async def reconcile(self, *ours: ColumnElement[bool]) -> None:
        """Take back the runs whose worker went silent, and queue again those that the queue has lost."""
        expired = and_(*ours, RunRow.lease_until < time.time())
        for row in self.where(RunRow.state.in_(WORKING), expired):
            if row.claims < MAX_CLAIMS:
                self.move(row, Step.EXPIRE)
            else:
                self.move(row, Step.FAIL, error=f"The run lost its worker {row.claims} times. See the workers' log.")
        for kind in {RunKind(row.kind) for row in self.where(RunRow.state == RunState.QUEUED, expired)}:
            try:
                waiting = await asyncio.to_thread(self._queue.waiting, kind)
            except Problem as problem:
                log.warning("Runs stay in SQL for now. %s", problem)
                continue
            still_queued = update(RunRow).where(RunRow.id.in_(waiting), RunRow.state == RunState.QUEUED)
            self._db.execute(still_queued.values(lease_until=self.lease_end()))
            for row in self.where(RunRow.state == RunState.QUEUED, RunRow.kind == kind, expired):
                self.move(row, Step.EXPIRE)
        self._dispatch(*ours)

    def _earlier(self, session: Session, kind: RunKind, conversation_id: str | None) -> ConversationRow | None:
        alike = (ConversationRow.session_id == session.id, ConversationRow.kind == kind)
        if conversation_id:
            return self.conversations.get(conversation_id, *alike)
        return next(iter(self.conversations.where(*alike, limit=1)), None) if kind == RunKind.CHAT else None

    def _last_answered(self, conversation: ConversationRow) -> RunRow | None:
        answered = select(RunRow).where(RunRow.conversation_id == conversation.id, RunRow.turns > 0)
        return self._db.scalar(answered.order_by(RunRow.created_at.desc()).limit(1))

    def _dispatch(self, *conditions: ColumnElement[bool]) -> None:
        """Queue each waiting run with none before it, in its conversation or in one that it continues."""
        busy: set[str] = set()
        for row in self.where(RunRow.state.in_([RunState.WAITING, *LEASED]), *conditions):
            if row.state == RunState.WAITING and row.conversation_id not in busy:
                lineage = self.conversations.lineage(self.conversations.get(row.conversation_id))
                if busy.isdisjoint(earlier.id for earlier in lineage):
                    self.move(row, Step.DISPATCH)
            busy.add(row.conversation_id)

    def _offer(self, row: RunRow) -> None:
        token = self._auth.issue(row.user_id, session_id=row.session_id, run_id=row.id)

        async def offer() -> None:
            try:
                await asyncio.to_thread(self._queue.put, RunKind(row.kind), row.id, token)
            except Problem as problem:
                log.warning("Run %s will be queued when its lease ends. %s", row.id, problem)

        task = asyncio.create_task(offer())
        self._offers.add(task)
        task.add_done_callback(self._offers.discard)
