"""Drives one fix through its steps."""

from functools import cached_property

from reflexbox.errors import Code, Problem
from reflexbox.models.fixes import FixStage, FixState
from reflexbox.models.runs import Run, RunKind
from reflexbox.orchestrator.fixes.briefs import brief
from reflexbox.orchestrator.fixes.judging import ROUNDS, Judge
from reflexbox.orchestrator.fixes.record import FixRecord
from reflexbox.orchestrator.fixes.tables import FixStepRow
from reflexbox.orchestrator.proofs.prover import SUITE_SECONDS
from reflexbox.orchestrator.proofs.sides import Sides, together
from reflexbox.orchestrator.runs.catalog import hand_in
from reflexbox.orchestrator.runs.pipelines import CANCELLED, CHAT_ADVICE, WORKING, PipelineJob
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import new_id

EVIDENCE_BYTES = 24_000


class Job(PipelineJob[FixRecord]):
    @cached_property
    def judge(self) -> Judge:
        return Judge(self.record, Sides(self.forks, self.record.session))

    async def run(self) -> tuple[FixState, str]:
        record = self.record
        [step] = await self._work("reproduce", 1, record.row.base, share=0.5)
        if not (shown := record.reproduction):
            return _without_result([step], "not reproduced", "Could not reproduce it.")
        record.change(state="fixing")
        steps = await self._work("repair", record.row.attempts, shown.state, share=1)
        if record.row.reason:
            return "unfinished", record.row.reason
        if not (best := record.smallest):
            return _without_result(steps, "not fixed", "It is reproduced, but no fix was proven.")
        record.change(state="proving")
        return "proven", await self.judge.conclude(best)

    async def _work(self, stage: FixStage, count: int, state: str, share: float) -> list[FixStepRow]:
        """A run cannot pass its own cap, so the budget holds if all the caps fit in the `share` that is left."""
        record, cap = self.record, self.runs.settings.max_run_usd
        steps = [step for step in record.lay_out(stage, count) if step.state in ("waiting", "running")]
        if steps and (budget := record.row.budget):
            left = budget - record.summary().cost_usd
            begun = self.runs.where(RunRow.id.in_([step.run_id for step in steps]))
            cap = min(cap, (share * left - sum(run.caps["usd"] for run in begun)) / max(1, len(steps) - len(begun)))
        await together(*(self._do(step, state, cap) for step in steps))
        return record.steps(stage)

    async def _do(self, step: FixStepRow, state: str, cap: float) -> None:
        record, run, error = self.record, None, None
        try:
            run = await self._attempt(step, state, cap)
        except Problem as problem:
            error = problem.message
        step = record.step(step.id)
        if run:
            record.keep_transcript(run, f"{step.stage} {step.number}: {record.report.title}")
            error = run.error and CHAT_ADVICE.sub("", run.error)
            if not (error or step.settled):
                self.judge.turn_down(step, run.answer or "Nothing.", "The model handed in nothing more.", last=True)
        ending = {"cost_usd": step.cost_usd + run.cost_usd, "conversation_id": run.conversation_id} if run else {}
        if record.step(step.id).settled:
            record.save(step, state="done", fork_id=None, **ending)
        else:
            record.save(step, state="missed", fork_id=None, error=record.row.reason or error, **ending)
        if fork := self.fork_of(step):
            await self.sessions.remove(fork)

    async def _attempt(self, step: FixStepRow, state: str, cap: float) -> Run | None:
        record, row = self.record, self.record.row
        self.made.add(step.fork_id)
        if started := self.runs.where(RunRow.id == step.run_id):
            run = Run.model_validate(started[0])
        elif step.settled or row.reason:
            return None
        elif row.agent == "builtin" and cap <= 0:
            raise Problem(Code.CONFLICT, f"The budget of ${row.budget:g} is used up.")
        else:
            fork = self.fork_of(step) or await self.forks.fork(
                record.session, throwaway=True, state=state, grants=WORKING
            )
            self.made.add(fork.id)
            step = record.save(
                step, state="running", fork_id=fork.id, run_id=new_id() if row.agent == "builtin" else None
            )
            if row.agent == "client":
                await record.until(lambda: record.row.reason or record.step(step.id).settled)
                return None
            run = await self._start(step, fork, cap)
        if record.row.reason:
            run = self.runs.cancel(self.runs.get(run.id))
        return await self.runs.wait(run)

    async def _start(self, step: FixStepRow, fork: Session, cap: float) -> Run:
        caps, catalog = self.runs.settings.caps, self.runs.catalog
        task, evidence = brief(self.record, step, EVIDENCE_BYTES)
        tools = {name for name, tool in catalog.items() if tool.in_reviews or tool.grant == "debug"}
        return await self.runs.start(
            fork,
            self.record.row.user_id,
            RunKind.REVIEW,
            task,
            evidence=evidence,
            tools={hand_in(catalog, step.stage), *tools},
            caps=caps.model_copy(update={"usd": cap, "seconds": caps.seconds + ROUNDS * SUITE_SECONDS}),
            run_id=step.run_id,
        )


def _without_result(steps: list[FixStepRow], state: FixState, reason: str) -> tuple[FixState, str]:
    """A model that was cut short has shown nothing, one way or the other."""
    missed = [step.error or CANCELLED for step in steps if step.state == "missed"]
    return ("unfinished", missed[0]) if missed else (state, reason)
