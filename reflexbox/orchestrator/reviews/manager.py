"""All reviews: starting, finding and stopping them."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from sqlalchemy import delete, select

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import NewFixes, NewReview, Plan, Replay
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.snapshots import Snapshot
from reflexbox.orchestrator.reviews import investigating
from reflexbox.orchestrator.reviews.fixing import Fixer, Order
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.reviews.reproducer import Reproducer
from reflexbox.orchestrator.reviews.scheduler import Scheduler
from reflexbox.orchestrator.reviews.tables import ReviewRow, StepRow
from reflexbox.orchestrator.runs.pipelines import CANCELLED, WORKING, Pipelines
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.tables import SessionRow, new_id
from reflexbox.review import planning

FORKS_IN_USE = SessionRow.id.in_(select(StepRow.fork_id).where(StepRow.fork_id.is_not(None)))

log = logging.getLogger(__name__)


class Reviews(Pipelines[ReviewRecord, Scheduler]):
    record_type, at_work = ReviewRecord, ReviewRow.work.is_not(None)

    async def plan(self, session: Session, wanted: NewReview) -> tuple[Plan, str]:
        """With the state of the files that it is for."""
        now, settings = await self._present(session), self._runs.settings
        prices = settings.price(settings.model), settings.price(settings.review_model)
        read = partial(session.vault.contents_of, now.files)
        return await asyncio.to_thread(planning.plan, now.files, read, wanted.scope, prices, wanted.shell), now.state

    async def start(self, session: Session, caller: Caller, wanted: NewReview) -> ReviewRecord:
        grants = WORKING if wanted.shell else []
        self._forks.check(session, grants, wanted.launch)
        plan, state = await self.plan(session, wanted)
        row = ReviewRow(
            session_id=session.id,
            user_id=caller.user_id,
            agent=wanted.agent,
            budget=wanted.budget,
            options=wanted.model_dump(exclude={"scope": {"ignored"}}),
            reviewed=state,
            plan=plan.model_dump(),
        )
        self._db.add(row)
        session.audit(caller.user_id, "review.start", review=row.id, grants=grants, budget=wanted.budget)
        return self._begin(self._record(session, row.id), work="running")

    def get(self, caller: Caller, review_id: str) -> ReviewRecord:
        if found := self.where(caller.sees(), ReviewRow.id == review_id):
            self._sessions.hold(found[0].session)
            return found[0]
        raise Problem(Code.NOT_FOUND, f"There is no review {review_id}.")

    def resume(self, record: ReviewRecord, budget: float | None) -> ReviewRecord:
        """Steps that were missed are tried again. One that is at work is left to it."""
        if record.row.work:
            if budget:
                raise Problem(Code.CONFLICT, f"Review {record.id} is at work. Cancel it to change its budget.")
            return record
        missed = record.steps(StepRow.state == "missed", StepRow.stage != "fix")
        record.save(*missed, state="waiting", error=None, run_id=None, rounds=0)
        options = record.row.options | ({"budget": budget} if budget else {})
        return self._begin(record, work="running", options=options, agent=options["agent"], budget=options["budget"])

    async def fix(self, record: ReviewRecord, caller: Caller, wanted: NewFixes) -> ReviewRecord:
        grants: list[Grant] = WORKING if record.options.shell else ["write"]
        self._forks.check(record.session, grants)
        record.session.audit(caller.user_id, "review.fix", review=record.id, grants=grants)
        base = (await self._present(record.session)).state
        if record.row.work:
            raise Problem(Code.CONFLICT, f"Review {record.id} is still at work. `reflexbox review resume` follows it.")
        named = wanted.findings and {record.finding(name).id for name in wanted.findings}
        findings = [
            finding
            for finding in record.findings()
            if finding.label != "refuted"
            and (not (finding.fix and finding.fix.kept) if named is None else finding.id in named)
        ]
        tasks = [(new_id(), f"{f.file}:{f.line}", {"file": f.file, "finding": f.model_dump()}) for f in findings]
        record.lay_out("fix", tasks)
        return self._begin(
            record,
            work="fixing",
            fixes=Order(**dict(wanted), base=base).model_dump(),
            agent=wanted.agent or record.options.agent,
            budget=record.total(StepRow.cost_usd) + wanted.budget if wanted.budget else record.options.budget,
        )

    def fixer(self, record: ReviewRecord) -> Fixer:
        job, _ = self._jobs.get(record.id, (None, None))
        return job if isinstance(job, Fixer) else Fixer(self._sessions, self._forks, self._runs, record)

    async def replay(self, record: ReviewRecord, caller: Caller, name: str, as_reviewed: bool) -> Replay:
        self._forks.check(record.session, ["shell"])
        record.session.audit(caller.user_id, "review.replay", review=record.id, finding=name)
        finding, session = record.finding(name), record.session
        if not finding.reproduction:
            raise Problem(Code.INVALID, f"Finding {finding.id} has no reproduction. {finding.reason}")
        state = record.row.reviewed
        if not as_reviewed:
            now = await self._present(session)
            state = now.synced if session.row.linked else now.state  # the user's own files, where there are any
        reproducer = Reproducer(self._forks, record, finding.file)
        return await reproducer.replay(await session.vault.tree(state), finding.reproduction)

    def call_off(self, record: ReviewRecord) -> None:
        if record.row.work:
            record.change(error=CANCELLED)
            self._cancel_runs(record)

    async def cancel(self, record: ReviewRecord) -> None:
        if record.row.work:
            self.call_off(record)
            await record.until(lambda: not record.row.work)

    async def remove(self, record: ReviewRecord) -> None:
        await self.cancel(record)
        self._db.execute(delete(ReviewRow).filter_by(id=record.id))
        record.session.publish("review.removed", {"id": record.id})

    async def _present(self, session: Session) -> Snapshot:
        """The workspace, with the user's newest edits in it."""
        await self._forks.launcher.sync(session)
        return await states.capture(session, pin=True)

    def _cancel_runs(self, record: ReviewRecord) -> None:
        self._runs.cancel_all(RunRow.id.in_([step.run_id for step in record.steps(StepRow.state == "running")]))

    def _begin(self, record: ReviewRecord, **values: object) -> ReviewRecord:
        record.change(error=None, **values)
        self.job(record)
        return record

    def _new_job(self, record: ReviewRecord) -> Scheduler:
        return (Fixer if record.row.work == "fixing" else Scheduler)(self._sessions, self._forks, self._runs, record)

    async def _see_through(self, job: Scheduler) -> None:
        record, error = job.record, None
        try:
            await (job.fix() if isinstance(job, Fixer) else investigating.review(job))
        except* Problem as problems:
            error = str(problems.exceptions[0])
        except* Exception:
            log.exception("Review %s failed", record.id)
            error = "The server failed. Its log has the details."
        with suppress(Problem):  # it was removed
            if error:
                self._cancel_runs(record)
                left = record.steps(StepRow.state.in_(["waiting", "running"]))
                record.save(*left, state="missed", error=error, reserved_usd=0, fork_id=None)
                for step in record.steps(StepRow.stage == "fix"):
                    if step.result and step.result["status"] == "checking":
                        record.save(step, result=step.result | {"status": "missed", "reason": error})
            record.change(work=None, error=error or record.row.error)
