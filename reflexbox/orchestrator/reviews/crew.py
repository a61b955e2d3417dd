"""Sees steps through: so many at once, each in a run of its own, within the budget.

Whatever is started is stored first, so after a restart a step finds its fork and its run, and waits for that.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable

from sqlalchemy import update

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Stage
from reflexbox.models.runs import Run, RunKind, RunState
from reflexbox.orchestrator import toolbox
from reflexbox.orchestrator.auth import Caller
from reflexbox.orchestrator.reviews.bench import Bench
from reflexbox.orchestrator.reviews.briefs import HAND_IN, brief
from reflexbox.orchestrator.reviews.ledger import Ledger
from reflexbox.orchestrator.reviews.settings import ReviewSettings
from reflexbox.orchestrator.reviews.tables import StepRow
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import ConversationRow, EntryRow, RunRow
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import SessionRow, new_id

Equip = Callable[[StepRow, Bench], Awaitable[Session | None]]
"""Makes a step's fork, if it is to have one."""

CANCELLED = "It was cancelled."
FAST: tuple[Stage, ...] = ("ask", "screen")
READING = {"read_file", "list_directory", "search_files"}
WORKING = {"write_file", "edit_file", "exec_shell", "run_app", "stop_process", "wait_for", "http_request"}
WORKING |= {"get_output_logs", "get_crashes"}
ENOUGH_USD = {"ask": 0.25, "screen": 0.25, "investigate": 1.5, "fix": 1.5}
"""With less than this free, a step waits for others to end, rather than start and be cut short."""
CHAT_ADVICE = re.compile(r" (Ask again|Start a new conversation|The conversation is saved).*")
MAX_DUDS = 3
"""So many runs in a row that get no word from the model mean that the rest would get none."""


class Crew:
    def __init__(self, sessions: Sessions, runs: Runs, ledger: Ledger) -> None:
        self.sessions, self.ledger, self._runs = sessions, ledger, runs
        self.forks: set[str] = set()
        self._settings = ReviewSettings.load()
        self._duds = 0

    async def work(self, stage: Stage, equip: Equip | None = None) -> None:
        at_once = self._settings.questions_at_once if stage in FAST else self._settings.investigations_at_once
        steps = self.ledger.steps(StepRow.stage == stage, StepRow.state.in_(["waiting", "running"]))
        line = iter(sorted(steps, key=lambda step: not (step.run_id or step.state == "running")))

        async def hand() -> None:
            for step in line:
                await self._do(step, at_once, equip)
                await asyncio.sleep(0)  # a step that is missed at once awaits nothing

        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(hand())

    async def discard(self, fork_id: str | None) -> None:
        for fork in self.sessions.where(SessionRow.id == fork_id):
            await self.sessions.remove(fork)
        self.forks.discard(fork_id or "")

    async def _do(self, step: StepRow, at_once: int, equip: Equip | None) -> None:
        ledger, error, cost = self.ledger, "The model handed in no result.", 0.0
        try:
            if run := await self._attempt(step, at_once, equip):
                error, cost = self._account(step, run) or error, run.cost_usd
        except Problem as problem:
            error = problem.message
        fork_id, ending = step.fork_id, {"reserved_usd": 0, "cost_usd": step.cost_usd + cost, "fork_id": None}
        if any(stored.result for stored in ledger.steps(StepRow.id == step.id)):
            ledger.save(step, state="done", **ending)
        else:
            ledger.save(step, state="missed", error=ledger.row.error or error, **ending)
        await self.discard(fork_id)

    async def _attempt(self, step: StepRow, at_once: int, equip: Equip | None) -> Run | None:
        ledger, row = self.ledger, self.ledger.row
        started = self._runs.where(RunRow.id == step.run_id)
        run = Run.model_validate(started[0]) if started else None
        if not run:
            if row.agent == "builtin" and not step.run_id:
                await self._reserve(step, at_once)
            self._check_going()
            bench = Bench(self.sessions, ledger, step.given["file"])
            fork = next(iter(self.sessions.where(SessionRow.id == step.fork_id)), None)
            if fork := fork or (await equip(step, bench) if equip else None):
                self.forks.add(fork.id)
            ledger.save(step, state="running", fork_id=fork and fork.id)
            if row.agent == "client" or step.settled:
                await ledger.until(
                    lambda: ledger.row.error or ledger.steps(StepRow.id == step.id, StepRow.settled.is_(True))
                )
                return None
            run = await self._start(step, bench, fork)
        self.forks |= {step.fork_id} if step.fork_id else set()
        if ledger.row.error == CANCELLED:
            self._runs.cancel(self._runs.get(run.id))
        return run if run.state.ended else await self._runs.wait(Caller(row.user_id, session_id=run.session_id), run)

    def _check_going(self) -> None:
        if error := self.ledger.row.error:
            raise Problem(Code.CONFLICT, error)

    async def _reserve(self, step: StepRow, at_once: int) -> None:
        """A run cannot pass its own cap, so the budget holds if the caps of all runs fit in it."""
        ledger, share = self.ledger, self._runs.settings.max_run_usd
        if budget := ledger.row.budget:

            def free() -> float:
                return budget - ledger.total(StepRow.cost_usd + StepRow.reserved_usd)

            enough = min(share, ENOUGH_USD[step.stage])
            await ledger.until(lambda: free() >= enough or not ledger.total(StepRow.reserved_usd))
            share = min(share, free(), max(enough, (budget - ledger.total(StepRow.cost_usd)) / at_once))
            if share <= 0:
                self._halt_for_budget()
        self._check_going()
        ledger.save(step, run_id=new_id(), reserved_usd=share)

    async def _start(self, step: StepRow, bench: Bench, fork: Session | None) -> Run:
        settings, told = self._runs.settings, await brief(self.ledger, step, bench)
        tools = {HAND_IN[step.stage], *(() if step.stage == "ask" else READING)}
        if fork and "shell" in fork.row.grants:
            tools |= WORKING | {name for name, tool in toolbox.table().items() if tool.grant == "debug"}
        elif fork:
            tools |= {"write_file", "edit_file"}
        return await self._runs.start(
            fork or self.ledger.session,
            self.ledger.row.user_id,
            RunKind.REVIEW,
            told.task,
            evidence=told.evidence,
            model=settings.model if step.stage in FAST else settings.review_model,
            tools=tools,
            caps=settings.caps.model_copy(update={"usd": step.reserved_usd}),
            run_id=step.run_id,
        )

    def _account(self, step: StepRow, run: Run) -> str | None:
        """Why the run gave no result, if it gave none."""
        home = self.ledger.session
        with home.hub.db.transaction() as sql:  # the transcript outlives the fork
            sql.execute(update(RunRow).filter_by(id=run.id).values(session_id=home.id))
            kept = {"session_id": home.id, "title": f"{step.stage} {step.subject}"}
            sql.execute(update(ConversationRow).filter_by(id=run.conversation_id).values(kept))
        self._duds = self._duds + 1 if run.state == RunState.FAILED and not run.turns else 0
        if self._duds >= MAX_DUDS and not self.ledger.row.error:
            self.ledger.change(error=run.error)
        budget = self.ledger.row.budget
        had_the_rest = budget and self.ledger.total(StepRow.cost_usd) + step.reserved_usd >= budget - 1e-9
        if had_the_rest and run.state == RunState.CAPPED:
            self._halt_for_budget()
        if run.error or self.ledger.steps(StepRow.id == step.id, StepRow.settled.is_(True)):
            return run.error and CHAT_ADVICE.sub("", run.error)
        failed = [entry for entry in self._runs.conversations.entries(EntryRow.run_id == run.id) if entry.is_error]
        return f"Its last failed call said: {failed[-1].text.splitlines()[0]}" if failed else None

    def _halt_for_budget(self) -> None:
        if not (row := self.ledger.row).error:
            self.ledger.change(error=f"The budget of ${row.budget:g} is used up.")
