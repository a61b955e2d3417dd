"""All reviews: starting, finding and stopping them, and keeping a task on each that has work left."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import NewFixes, NewReview, Plan, Replay
from reflexbox.orchestrator.auth import Caller
from reflexbox.orchestrator.reviews import investigating
from reflexbox.orchestrator.reviews.bench import Bench, present
from reflexbox.orchestrator.reviews.crew import CANCELLED, Crew
from reflexbox.orchestrator.reviews.fixing import Fixer, Order
from reflexbox.orchestrator.reviews.ledger import Ledger
from reflexbox.orchestrator.reviews.tables import ReviewRow, StepRow
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import SessionRow, new_id
from reflexbox.review import planning
from reflexbox.wire.files import Content

log = logging.getLogger(__name__)


@dataclass
class Job:
    crew: Crew
    fixer: Fixer | None
    task: asyncio.Task[None]


class Reviews:
    def __init__(self, sessions: Sessions, runs: Runs) -> None:
        self._sessions, self._runs, self._db = sessions, runs, sessions.hub.db
        self._jobs: dict[str, Job] = {}
        sessions.in_use.append(SessionRow.id.in_(select(StepRow.fork_id).where(StepRow.fork_id.is_not(None))))

    async def plan(self, session: Session, wanted: NewReview) -> tuple[Plan, str]:
        """With the state of the files that it is for."""
        now, settings = await present(session), self._runs.settings
        prices = settings.price(settings.model), settings.price(settings.review_model)

        def read(names: list[str]) -> Iterator[tuple[str, Content]]:
            return session.vault.contents({name: now.files[name] for name in names}) if names else iter(())

        return await asyncio.to_thread(planning.plan, now.files, read, wanted.scope, prices, wanted.shell), now.state

    async def start(self, session: Session, caller: Caller, wanted: NewReview) -> Ledger:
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
        with self._db.transaction() as sql:
            sql.add(row)
        return self._begin(Ledger(session, row.id), work="running")

    def where(self, *conditions: ColumnElement[bool]) -> list[Ledger]:
        """Newest first."""
        query = select(ReviewRow.id, ReviewRow.session_id).join(SessionRow).where(*conditions)
        with self._db.transaction() as sql:
            rows = sql.execute(query.order_by(ReviewRow.created_at.desc())).all()
        return [Ledger(self._sessions.where(SessionRow.id == session)[0], review) for review, session in rows]

    def get(self, caller: Caller, review_id: str) -> Ledger:
        if found := self.where(caller.sees(), ReviewRow.id == review_id):
            self._sessions.hold(found[0].session)
            return found[0]
        raise Problem(Code.NOT_FOUND, f"There is no review {review_id}.")

    def resume(self, ledger: Ledger, budget: float | None) -> Ledger:
        """Steps that were missed are tried again. One that is at work is left to it."""
        if ledger.row.work:
            if budget:
                raise Problem(Code.CONFLICT, f"Review {ledger.id} is at work. Cancel it to change its budget.")
            return ledger
        missed = ledger.steps(StepRow.state == "missed", StepRow.stage != "fix")
        ledger.save(*missed, state="waiting", error=None, run_id=None, rounds=0)
        options = ledger.row.options | ({"budget": budget} if budget else {})
        return self._begin(ledger, work="running", options=options, agent=options["agent"], budget=options["budget"])

    async def fix(self, ledger: Ledger, wanted: NewFixes) -> Ledger:
        base = (await present(ledger.session)).state
        if ledger.row.work:
            raise Problem(Code.CONFLICT, f"Review {ledger.id} is still at work. `reflexbox review resume` follows it.")
        named = wanted.findings and {ledger.finding(name).id for name in wanted.findings}
        findings = [
            finding
            for finding in ledger.findings()
            if finding.label != "refuted"
            and (not (finding.fix and finding.fix.kept) if named is None else finding.id in named)
        ]
        tasks = [(new_id(), f"{f.file}:{f.line}", {"file": f.file, "finding": f.model_dump()}) for f in findings]
        ledger.lay_out("fix", tasks)
        return self._begin(
            ledger,
            work="fixing",
            fixes=Order(**dict(wanted), base=base).model_dump(),
            agent=wanted.agent or ledger.options.agent,
            budget=ledger.total(StepRow.cost_usd) + wanted.budget if wanted.budget else ledger.options.budget,
        )

    def fixer(self, ledger: Ledger) -> Fixer:
        job = self._jobs.get(ledger.id)
        return (job and job.fixer) or Fixer(Crew(self._sessions, self._runs, ledger))

    async def replay(self, ledger: Ledger, name: str, as_reviewed: bool) -> Replay:
        finding, session = ledger.finding(name), ledger.session
        if not finding.reproduction:
            raise Problem(Code.INVALID, f"Finding {finding.id} has no reproduction. {finding.reason}")
        state = ledger.row.reviewed
        if not as_reviewed:
            now = await present(session)
            state = now.synced if session.row.linked else now.state  # the user's own files, where there are any
        bench = Bench(self._sessions, ledger, finding.file)
        return await bench.replay(await session.vault.tree(state), finding.reproduction)

    def call_off(self, ledger: Ledger) -> None:
        if ledger.row.work:
            ledger.change(error=CANCELLED)
            self._cancel_runs(ledger)

    async def cancel(self, ledger: Ledger) -> None:
        if ledger.row.work:
            self.call_off(ledger)
            await ledger.until(lambda: not ledger.row.work)

    async def remove(self, ledger: Ledger) -> None:
        await self.cancel(ledger)
        with self._db.transaction() as sql:
            sql.execute(delete(ReviewRow).filter_by(id=ledger.id))
        ledger.session.publish("review.removed", {"id": ledger.id})

    async def reconcile(self) -> None:
        """Take up the reviews that a restart left, and clear up after those whose session was removed."""
        active = {ledger.id: ledger for ledger in self.where(ReviewRow.work.is_not(None))}
        for ledger in active.values():
            with suppress(Problem):  # another server has the session
                self._drive(ledger)
        for review in self._jobs.keys() - active.keys():
            if (job := self._jobs.get(review)) and not self.where(ReviewRow.id == review, ReviewRow.work.is_not(None)):
                del self._jobs[review]
                job.task.cancel()
                for fork in list(job.crew.forks):
                    await job.crew.discard(fork)

    def close(self) -> None:
        for job in self._jobs.values():
            job.task.cancel()

    def _cancel_runs(self, ledger: Ledger) -> None:
        for run in self._runs.where(RunRow.id.in_([step.run_id for step in ledger.steps(StepRow.state == "running")])):
            self._runs.cancel(run)

    def _begin(self, ledger: Ledger, **values: object) -> Ledger:
        ledger.change(error=None, **values)
        self._drive(ledger)
        return ledger

    def _drive(self, ledger: Ledger) -> None:
        if ledger.id not in self._jobs or self._jobs[ledger.id].task.done():
            self._sessions.hold(ledger.session)
            crew = Crew(self._sessions, self._runs, ledger)
            fixer = Fixer(crew) if ledger.row.work == "fixing" else None
            self._jobs[ledger.id] = Job(crew, fixer, asyncio.create_task(self._see_through(crew, fixer)))

    async def _see_through(self, crew: Crew, fixer: Fixer | None) -> None:
        ledger, error = crew.ledger, None
        try:
            await (fixer.fix() if fixer else investigating.review(crew))
        except* Problem as problems:
            error = str(problems.exceptions[0])
        except* Exception:
            log.exception("Review %s failed", ledger.id)
            error = "The server failed. Its log has the details."
        with suppress(Problem):  # it was removed
            if error:
                self._cancel_runs(ledger)
                left = ledger.steps(StepRow.state.in_(["waiting", "running"]))
                ledger.save(*left, state="missed", error=error, reserved_usd=0, fork_id=None)
                for step in ledger.steps(StepRow.stage == "fix"):
                    if step.result and step.result["status"] == "checking":
                        ledger.save(step, result=step.result | {"status": "missed", "reason": error})
            ledger.change(work=None, error=error or ledger.row.error)
