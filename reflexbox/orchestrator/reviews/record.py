"""One review's record in SQL. Each change is a `review` event."""

import asyncio
import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any, get_args

from sqlalchemy import ColumnElement, func, select, update

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import (
    Asked,
    Count,
    Finding,
    Fix,
    Missed,
    NewReview,
    Plan,
    Review,
    ReviewSummary,
    Stage,
)
from reflexbox.orchestrator.reviews.tables import ReviewRow, StepRow
from reflexbox.orchestrator.runs.pipelines import PipelineRecord
from reflexbox.review.planning import lines_of
from reflexbox.review.ranking import ranked


class ReviewRecord(PipelineRecord[ReviewRow]):
    table, kind = ReviewRow, "review"

    @cached_property
    def options(self) -> NewReview:
        return NewReview.model_validate(self.row.options)

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.db.scalar(select(ReviewRow.plan).filter_by(id=self.id)))

    async def lines(self, file: str) -> list[str]:
        """A file as it was reviewed."""
        vault = self.session.vault
        if not (fingerprint := (await vault.tree(self.row.reviewed)).get(file)):
            raise Problem(Code.NOT_FOUND, f"The project has no {file}. Give its path from the root.")
        return lines_of((await asyncio.to_thread(list, vault.contents({file: fingerprint})))[0][1])

    def steps(self, *conditions: ColumnElement[bool]) -> list[StepRow]:
        query = select(StepRow).filter_by(review_id=self.id).where(*conditions).order_by(StepRow.position)
        return self.db.scalars(query)

    def lay_out(self, stage: Stage, tasks: Iterable[tuple[str, str, dict[str, Any]]]) -> None:
        """Add a step for each (key, subject, given) that has none yet."""
        known = {step.id for step in self.steps(StepRow.stage == stage)}
        with self.db.transaction() as sql:
            for position, (key, subject, given) in enumerate(tasks, len(known)):
                name = hashlib.sha256(f"{self.id} {stage} {key}".encode()).hexdigest()[:12]
                if name not in known:
                    sql.add(
                        StepRow(
                            id=name, review_id=self.id, stage=stage, position=position, subject=subject, given=given
                        )
                    )
        self._announce()

    def save(self, *steps: StepRow, **values: Any) -> None:
        with self.db.transaction() as sql:
            for step in steps:
                sql.execute(update(StepRow).filter_by(id=step.id).values(**values))
                for name, value in values.items():
                    setattr(step, name, value)
        self._announce()

    def total(self, column: Any) -> float:
        return self.db.scalar(select(func.sum(column)).where(StepRow.review_id == self.id)) or 0.0

    def summary(self) -> ReviewSummary:
        row, progress = self.row, {stage: Count() for stage in get_args(Stage)}
        query = select(StepRow.stage, StepRow.state, func.count()).filter_by(review_id=self.id)
        for stage, state, count in self.db.rows(query.group_by(StepRow.stage, StepRow.state)):
            progress[stage].total += count
            if state != "waiting":
                setattr(progress[stage], state, count)
        whole = all(count.done == count.total for stage, count in progress.items() if stage != "fix")
        return ReviewSummary(
            **{name: getattr(row, name) for name in ("id", "session_id", "error", "agent", "budget", "created_at")},
            project=self.session.row.project,
            state=row.work or ("complete" if whole else "incomplete"),
            shell=self.options.shell,
            fail_on=self.options.fail_on,
            cost_usd=self.total(StepRow.cost_usd),
            progress=progress,
        )

    def questions(self) -> list[tuple[str, Asked]]:
        """Each with a key of its own."""
        screened = {step.given["ask"]: step.result for step in self.steps(StepRow.stage == "screen")}
        return [
            (f"{step.id} {number}", Asked(**question, file=step.given["file"], kept=kept and number in kept["keep"]))
            for step in self.steps(StepRow.stage == "ask")
            for kept in [screened.get(step.id)]
            for number, question in enumerate((step.result or {}).get("questions", []), 1)
        ]

    def findings(self) -> list[Finding]:
        steps = self.steps(StepRow.stage == "investigate")
        findings = ranked(Finding.model_validate(step.result) for step in steps if step.result)
        fixes = {step.given["finding"]["id"]: step for step in self.steps(StepRow.stage == "fix")}
        for finding in findings:
            if step := fixes.get(finding.id):
                waiting = Fix(status="missed" if step.state == "missed" else "checking", reason=step.error or "")
                finding.fix = Fix.model_validate(step.result) if step.result else waiting
        return findings

    def finding(self, name: str) -> Finding:
        found = [finding for finding in self.findings() if finding.id.startswith(name)]
        if len(found) != 1:
            how_many = "More than one" if found else "No"
            raise Problem(Code.NOT_FOUND, f"{how_many} finding of review {self.id} starts with {name}.")
        return found[0]

    def review(self) -> Review:
        missed = self.steps(StepRow.state == "missed", StepRow.stage != "fix")
        return Review(
            **dict(self.summary()),
            plan=self.plan,
            questions=[question for _, question in self.questions()],
            findings=self.findings(),
            missed=[Missed(stage=step.stage, subject=step.subject, reason=step.error or "") for step in missed],
        )
