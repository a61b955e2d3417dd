"""Sees steps through: so many at once, each in a run of its own, within the budget."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Stage
from reflexbox.models.runs import Run, RunKind, RunState
from reflexbox.orchestrator.reviews.briefs import brief
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.reviews.reproducer import Reproducer
from reflexbox.orchestrator.reviews.settings import ReviewSettings
from reflexbox.orchestrator.reviews.tables import StepRow
from reflexbox.orchestrator.runs.catalog import hand_in
from reflexbox.orchestrator.runs.pipelines import CANCELLED, CHAT_ADVICE, PipelineJob
from reflexbox.orchestrator.runs.tables import EntryRow, RunRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import new_id

Equip = Callable[[StepRow, Reproducer], Awaitable[Session | None]]
"""Makes a step's fork, if it is to have one."""

FAST: tuple[Stage, ...] = ("ask", "screen")
ENOUGH_USD = {"ask": 0.25, "screen": 0.25, "investigate": 1.5, "fix": 1.5}
"""With less than this free, a step waits for others to end, rather than start and be cut short."""
MAX_DUDS = 3
"""So many runs in a row that get no word from the model mean that the rest would get none."""


@dataclass
class Scheduler(PipelineJob[ReviewRecord]):
    _settings: ReviewSettings = field(default_factory=ReviewSettings.load)
    _duds: int = 0

    def reproducer(self, file: str) -> Reproducer:
        return Reproducer(self.forks, self.record, file)

    async def work(self, stage: Stage, equip: Equip | None = None) -> None:
        at_once = self._settings.questions_at_once if stage in FAST else self._settings.investigations_at_once
        steps = self.record.steps(StepRow.stage == stage, StepRow.state.in_(["waiting", "running"]))
        line = iter(sorted(steps, key=lambda step: not (step.run_id or step.state == "running")))

        async def hand() -> None:
            for step in line:
                await self._do(step, at_once, equip)
                await asyncio.sleep(0)  # a step that is missed at once awaits nothing

        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(hand())

    async def _do(self, step: StepRow, at_once: int, equip: Equip | None) -> None:
        record, error, cost = self.record, "The model handed in no result.", 0.0
        try:
            if run := await self._attempt(step, at_once, equip):
                error, cost = self._account(step, run) or error, run.cost_usd
        except Problem as problem:
            error = problem.message
        fork, ending = self.fork_of(step), {"reserved_usd": 0, "cost_usd": step.cost_usd + cost, "fork_id": None}
        if any(stored.result for stored in record.steps(StepRow.id == step.id)):
            record.save(step, state="done", **ending)
        else:
            record.save(step, state="missed", error=record.row.error or error, **ending)
        if fork:
            await self.sessions.remove(fork)

    async def _attempt(self, step: StepRow, at_once: int, equip: Equip | None) -> Run | None:
        record, row = self.record, self.record.row
        self.made.add(step.fork_id)
        if started := self.runs.where(RunRow.id == step.run_id):
            run = Run.model_validate(started[0])
        else:
            if row.agent == "builtin" and not step.run_id:
                await self._reserve(step, at_once)
            self._check_going()
            reproducer = self.reproducer(step.given["file"])
            if fork := self.fork_of(step) or (await equip(step, reproducer) if equip else None):
                self.made.add(fork.id)
            record.save(step, state="running", fork_id=fork and fork.id)
            if row.agent == "client" or step.settled:
                await record.until(
                    lambda: record.row.error or record.steps(StepRow.id == step.id, StepRow.settled.is_(True))
                )
                return None
            run = await self._start(step, reproducer, fork)
        if record.row.error == CANCELLED:
            self.runs.cancel(self.runs.get(run.id))
        return await self.runs.wait(run)

    def _check_going(self) -> None:
        if error := self.record.row.error:
            raise Problem(Code.CONFLICT, error)

    async def _reserve(self, step: StepRow, at_once: int) -> None:
        """A run cannot pass its own cap, so the budget holds if the caps of all runs fit in it."""
        record, share = self.record, self.runs.settings.max_run_usd
        if budget := record.row.budget:

            def free() -> float:
                return budget - record.total(StepRow.cost_usd + StepRow.reserved_usd)

            enough = min(share, ENOUGH_USD[step.stage])
            await record.until(lambda: free() >= enough or not record.total(StepRow.reserved_usd))
            share = min(share, free(), max(enough, (budget - record.total(StepRow.cost_usd)) / at_once))
            if share <= 0:
                self._halt_for_budget()
        self._check_going()
        record.save(step, run_id=new_id(), reserved_usd=share)

    async def _start(self, step: StepRow, reproducer: Reproducer, fork: Session | None) -> Run:
        settings, told = self.runs.settings, await brief(self.record, step, reproducer)
        catalog, allowed = self.runs.catalog, set() if step.stage == "ask" else {"reading"}
        if fork:
            allowed |= {"editing", "running"} if "shell" in fork.row.grants else {"editing"}
        tools = {
            name
            for name, tool in catalog.items()
            if ("running" if tool.grant == "debug" else tool.in_reviews) in allowed
        }
        return await self.runs.start(
            fork or self.record.session,
            self.record.row.user_id,
            RunKind.REVIEW,
            told.task,
            evidence=told.evidence,
            model=settings.model if step.stage in FAST else settings.review_model,
            tools={hand_in(catalog, step.stage), *tools},
            caps=settings.caps.model_copy(update={"usd": step.reserved_usd}),
            run_id=step.run_id,
        )

    def _account(self, step: StepRow, run: Run) -> str | None:
        """Why the run gave no result, if it gave none."""
        self.record.keep_transcript(run, f"{step.stage} {step.subject}")
        self._duds = self._duds + 1 if run.state == RunState.FAILED and not run.turns else 0
        if self._duds >= MAX_DUDS and not self.record.row.error:
            self.record.change(error=run.error)
        budget = self.record.row.budget
        had_the_rest = budget and self.record.total(StepRow.cost_usd) + step.reserved_usd >= budget - 1e-9
        if had_the_rest and run.state == RunState.CAPPED:
            self._halt_for_budget()
        if run.error or self.record.steps(StepRow.id == step.id, StepRow.settled.is_(True)):
            return run.error and CHAT_ADVICE.sub("", run.error)
        failed = [entry for entry in self.runs.conversations.entries(EntryRow.run_id == run.id) if entry.is_error]
        return f"Its last failed call said: {failed[-1].text.splitlines()[0]}" if failed else None

    def _halt_for_budget(self) -> None:
        if not (row := self.record.row).error:
            self.record.change(error=f"The budget of ${row.budget:g} is used up.")
