"""One fix's record in SQL. Each change is a `fix` event. What is stored is masked."""

from typing import Any

from sqlalchemy import select, update

from reflexbox.errors import Code, Problem
from reflexbox.models.changes import Proof
from reflexbox.models.fixes import FixDetails, FixStage, FixStep, FixSummary, Repair, Report, Reproduction
from reflexbox.orchestrator.fixes.tables import FixRow, FixStepRow
from reflexbox.orchestrator.proofs.tables import ProofRow
from reflexbox.orchestrator.runs.pipelines import PipelineRecord
from reflexbox.orchestrator.sessions.session import Session

WORDS = {"reason", "report", "suite", "tried", "result", "error"}
STRUCTURE = {"kind", "state", "status", "verdict"}


def masked(session: Session, values: dict[str, Any]) -> dict[str, Any]:
    return values | {name: session.masked(values[name], STRUCTURE) for name in values.keys() & WORDS}


class FixRecord(PipelineRecord[FixRow]):
    table, kind = FixRow, "fix"

    @property
    def report(self) -> Report:
        return Report.model_validate(self.row.report)

    @property
    def reproduction(self) -> Reproduction | None:
        return next((Reproduction.model_validate(step.result) for step in self.steps("reproduce") if step.result), None)

    @property
    def smallest(self) -> FixStepRow | None:
        """Of the repairs that are proven."""

        def size(step: FixStepRow) -> tuple[int, int]:
            repair = Repair.model_validate(step.result)
            return repair.lines, len(repair.files)

        return min((step for step in self.steps("repair") if step.result), key=size, default=None)

    def change(self, **values: Any) -> None:
        super().change(**masked(self.session, values))

    def steps(self, stage: FixStage | None = None) -> list[FixStepRow]:
        query = select(FixStepRow).filter_by(fix_id=self.id, **({"stage": stage} if stage else {}))
        return sorted(self.db.scalars(query), key=lambda step: (step.stage == "repair", step.number))

    def step(self, step_id: str) -> FixStepRow:
        if step := self.db.get(FixStepRow, step_id):
            return step
        raise Problem(Code.NOT_FOUND, f"Fix {self.id} was removed.")

    def lay_out(self, stage: FixStage, count: int) -> list[FixStepRow]:
        if not self.steps(stage):
            with self.db.transaction() as sql:
                sql.add_all(FixStepRow(fix_id=self.id, stage=stage, number=number + 1) for number in range(count))
        return self.steps(stage)

    def save(self, step: FixStepRow, **values: Any) -> FixStepRow:
        """Returns the step as it now is."""
        self.db.execute(update(FixStepRow).filter_by(id=step.id).values(masked(self.session, values)))
        self._announce()
        return self.step(step.id)

    def summary(self) -> FixSummary:
        row = self.row
        stored = {name: getattr(row, name) for name in FixSummary.model_fields.keys() - {"title", "cost_usd"}}
        return FixSummary(**stored, title=row.report["title"], cost_usd=sum(step.cost_usd for step in self.steps()))

    def details(self) -> FixDetails:
        row, best = self.row, self.smallest
        proof = self.db.get(ProofRow, row.proof_id) if row.proof_id else None
        return FixDetails(
            **dict(self.summary()),
            report=self.report,
            base=row.base,
            steps=list(map(_shown, self.steps())),
            reproduction=self.reproduction,
            repair=_shown(best).repair if best else None,
            proof=Proof.model_validate(proof, from_attributes=True) if proof else None,
        )


def _shown(step: FixStepRow) -> FixStep:
    stored = {name: getattr(step, name) for name in FixStep.model_fields.keys() - {"repair"}}
    return FixStep.model_validate(stored | {"repair": step.result if step.stage == "repair" else None})
