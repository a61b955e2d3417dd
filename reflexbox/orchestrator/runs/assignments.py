"""The orchestrator's side of a worker's lease: handing a run over, storing its steps, running its tools."""

import asyncio
import time

from sqlalchemy import orm

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import (
    Assignment,
    Entry,
    Orders,
    Outcome,
    Progress,
    Result,
    Run,
    RunKind,
    RunState,
    ToolUse,
    Usage,
)
from reflexbox.orchestrator import metrics
from reflexbox.orchestrator.changes import turns
from reflexbox.orchestrator.policy.spending import SpendRow, spent_today
from reflexbox.orchestrator.runs import concealing, core, transcript
from reflexbox.orchestrator.runs.lifecycle import ENDINGS, WORKING, Step
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import ConversationRow, EntryRow, RunRow
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events


class Assignments:
    def __init__(self, runs: Runs, db: Database, events: Events, sessions: Sessions, daily_usd: float | None) -> None:
        self._daily_usd = daily_usd
        self._sessions, self._streams = sessions, concealing.Streams()
        self._runs, self._db, self._events = runs, db, events
        self._calls: dict[str, asyncio.Task[Result]] = {}
        runs.on_end.append(self._ended)

    def claim(self, row: RunRow) -> Assignment:
        started_at = row.started_at or time.time()
        run = self._runs.move(row, Step.CLAIM, claims=row.claims + 1, started_at=started_at)
        if row.claims:  # the last worker may have died in the middle of a reply
            self._events.publish(run.session_id, "run.delta", {"run_id": run.id, "kind": "discard", "text": ""})
        conversations, settings = self._runs.conversations, self._runs.settings
        conversation = conversations.get(run.conversation_id)
        own = conversations.entries(EntryRow.run_id == run.id)
        self._streams.forget(run.id)
        with self._db.transaction() as sql:
            usd_left = self._usd_left(sql, row)
        return Assignment(
            run=run,
            context=row.context,
            system=conversation.system,
            tools=conversation.tools,
            entries=conversations.window(conversation),
            position=conversation.length,
            inherited=[entry for old in conversations.lineage(conversation) for entry in conversations.window(old)],
            asked=any(entry.kind == "question" for entry in own),
            seconds_left=started_at + run.caps.seconds - time.time(),
            window_tokens=settings.window_tokens,
            price=settings.price(run.model),
            usd_left=usd_left,
        )

    def progress(self, row: RunRow, progress: Progress) -> Orders:
        if row.state not in WORKING:
            raise Problem(Code.CONFLICT, f"Run {row.id} is {row.state}.")
        mask = self._sessions.held(row.session_id).row.mask
        entry = progress.entry and concealing.masked(progress.entry, mask)
        with self._db.transaction() as sql:
            row = sql.get_one(RunRow, row.id)
            row.lease_until = self._runs.lease_end()
            orders = Orders(cancel=row.state == RunState.CANCELLING, stored=entry if entry != progress.entry else None)
            if entry:
                conversation = sql.get_one(ConversationRow, row.conversation_id)
                if progress.position == conversation.length - 1:
                    return orders  # sent again, because our reply was lost
                if progress.position != conversation.length or entry.run_id != row.id:
                    raise Problem(Code.CONFLICT, "That entry is not the next one of this run.")
                sql.add(self._append(conversation, row, entry))
                if entry.usage.total:
                    self._charge(sql, row, entry.usage)
                    orders.usd_left = self._usd_left(sql, row)
        for delta in self._streams.through(row.id, progress.deltas, mask, ended=bool(entry)):
            self._events.publish(row.session_id, "run.delta", {"run_id": row.id, **delta.model_dump()})
        if entry and (item := transcript.item(entry)):
            self._events.publish(row.session_id, "run.item", item.model_dump())
        if entry and entry.usage.total:
            self._runs.announce(row)
        return orders

    async def use_tool(self, row: RunRow, run: concealing.RunTool, use: ToolUse) -> Result:
        if row.state != RunState.RUNNING:
            raise Problem(Code.CONFLICT, f"{use.name} did not run, because the run is {row.state}.")
        use.name, use.input = core.unfold(use.name, use.input)
        only = self._runs.conversations.get(row.conversation_id).only_tools
        if only is not None and use.name not in only:
            raise Problem(Code.DENIED, f"This run has no {use.name}. It has: {', '.join(only) or 'no tools'}.")
        tool, mask = self._runs.catalog.get(use.name), self._sessions.held(row.session_id).row.mask
        task = self._calls[row.id] = asyncio.create_task(concealing.run_tool(run, tool, mask, use))
        try:
            await asyncio.wait([task])
        finally:
            if self._calls.get(row.id) is task:
                del self._calls[row.id]
        if task.cancelled():
            raise Problem(Code.CONFLICT, f"The run ended during {use.name}.")
        return task.result()

    async def finish(self, row: RunRow, outcome: Outcome) -> Run:
        session = self._sessions.held(row.session_id)
        if row.kind == RunKind.CHAT:
            await turns.mark_answer(session)
            if (now := self._runs.get(row.id)).claims == row.claims:  # it may have been cancelled meanwhile
                row = now
        said = session.row.mask.data({"answer": outcome.answer, "error": outcome.error})
        return self._runs.move(row, ENDINGS[outcome.state], **said)

    def _charge(self, sql: orm.Session, run: RunRow, usage: Usage) -> None:
        usd = self._runs.settings.price(run.model).cost(usage)
        sql.add(SpendRow(user_id=run.user_id, model=run.model, usd=usd))
        metrics.SPEND.labels(run.model).inc(usd)
        metrics.TOKENS.labels(run.model).inc(usage.total)

    def _usd_left(self, sql: orm.Session, run: RunRow) -> float | None:
        return None if self._daily_usd is None else self._daily_usd - spent_today(sql, run.user_id)

    def _append(self, conversation: ConversationRow, run: RunRow, entry: Entry) -> EntryRow:
        """The entry and its cost are stored together, so that a run taken over knows what it has spent."""
        position = conversation.length
        conversation.length += 1
        if entry.kind == "summary":
            conversation.summary_at = position
        run.turns += entry.stop_reason is not None
        run.usage = (Usage.model_validate(run.usage) + entry.usage).model_dump()
        run.cost_usd += self._runs.settings.price(run.model).cost(entry.usage)
        body = entry.model_dump(exclude_defaults=True)
        return EntryRow(conversation_id=conversation.id, position=position, run_id=run.id, body=body)

    def _ended(self, run: Run) -> None:
        metrics.RUNS.labels(run.kind, run.state).inc()
        self._streams.forget(run.id)
        if call := self._calls.get(run.id):
            call.cancel()
