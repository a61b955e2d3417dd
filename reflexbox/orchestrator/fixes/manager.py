"""All fixes: starting, finding and stopping them."""

import asyncio
import logging
from contextlib import nullcontext, suppress

from sqlalchemy import select

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.models.fixes import AT_WORK, FixState, NewFix, Report
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.fixes.job import Job
from reflexbox.orchestrator.fixes.record import FixRecord, masked
from reflexbox.orchestrator.fixes.reports import reading
from reflexbox.orchestrator.fixes.reports.placing import Places
from reflexbox.orchestrator.fixes.tables import FixRow, FixStepRow
from reflexbox.orchestrator.runs.pipelines import CANCELLED, WORKING, Pipelines
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.review.planning import lines_of

FORKS_OF_FIXES = SessionRow.id.in_(select(FixStepRow.fork_id).where(FixStepRow.fork_id.is_not(None)))

log = logging.getLogger(__name__)


class Fixes(Pipelines[FixRecord, Job]):
    record_type, at_work = FixRecord, FixRow.state.in_(AT_WORK)

    async def start(self, session: Session, caller: Caller, wanted: NewFix) -> FixRecord:
        self._forks.check(session, WORKING)
        await self._forks.launcher.sync(session)
        now = await states.capture(session, pin=True)
        report = await _report(session, now.files, wanted)
        suite = wanted.suite
        if suite is None:
            plan = await session.wake_and_ask(calls.plan_read(launch=session.launch.model_dump()))
            suite = plan.test.line if plan.test else None
        told = masked(session, {"report": report.model_dump(), "suite": suite})
        asked = wanted.model_dump(include={"agent", "budget", "attempts"})
        self._db.add(row := FixRow(session_id=session.id, user_id=caller.user_id, base=now.state, **told, **asked))
        session.audit(caller.user_id, "fix.start", fix=row.id, **asked)
        return self._begin(self._record(session, row.id))

    def get(self, session: Session, fix_id: str) -> FixRecord:
        if found := self.where(FixRow.session_id == session.id, FixRow.id == fix_id):
            return found[0]
        raise Problem(Code.NOT_FOUND, f"There is no fix {fix_id}.")

    def resume(self, record: FixRecord, caller: Caller, budget: float | None) -> FixRecord:
        """The steps that were missed are tried again. Those that are done are not paid for twice."""
        self._forks.check(record.session, WORKING)
        if record.row.state != "unfinished":
            if budget and record.row.state in AT_WORK:
                raise Problem(Code.CONFLICT, f"Fix {record.id} is at work. Cancel it to change its budget.")
            return record
        for step in (step for step in record.steps() if step.state == "missed"):
            record.save(step, state="waiting", error=None, run_id=None)
        record.change(user_id=caller.user_id, budget=budget or record.row.budget)
        return self._begin(record)

    def call_off(self, record: FixRecord) -> None:
        if record.row.state in AT_WORK:
            record.change(reason=CANCELLED)
            self._cancel_runs(record)

    async def cancel(self, record: FixRecord) -> None:
        """One that is being proved costs nothing more, and is left to end."""
        self.call_off(record)
        await record.until(lambda: record.row.state not in AT_WORK)

    def _new_job(self, record: FixRecord) -> Job:
        return Job(self._sessions, self._forks, self._runs, record)

    def _begin(self, record: FixRecord) -> FixRecord:
        record.change(state="fixing" if record.reproduction else "reproducing", reason=None)
        self.job(record)
        return record

    def _cancel_runs(self, record: FixRecord) -> None:
        self._runs.cancel_all(RunRow.id.in_([step.run_id for step in record.steps()]))

    async def _see_through(self, job: Job) -> None:
        record = job.record
        state: FixState = "unfinished"
        try:
            with record.session.in_use() if record.row.agent == "builtin" else nullcontext():  # a client may be gone
                state, reason = await job.run()
        except Problem as problem:
            reason = problem.message
        except Exception:
            log.exception("Fix %s failed", record.id)
            reason = "The server failed. Its log has the details."
        with suppress(Problem):  # it was removed
            self._cancel_runs(record)
            for step in (step for step in record.steps() if step.state in ("waiting", "running")):
                record.save(step, state="missed", error=reason, fork_id=None)
            record.change(state=state, reason=reason)


async def _report(session: Session, files: Tree, wanted: NewFix) -> Report:
    if wanted.report is None:
        if crash := (await session.wake_and_ask(calls.crashes_read(id=wanted.crash or None))).crash:
            return reading.of_crash(crash)
        raise Problem(Code.NOT_FOUND, "The session has captured no crash. Give a report instead.")

    def lines(name: str) -> list[str]:
        [(_, content)] = session.vault.contents({name: files[name]})
        return lines_of(content)

    text = wanted.report
    return await asyncio.to_thread(lambda: reading.read(text, Places(files, lines)))
