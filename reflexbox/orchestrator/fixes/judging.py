"""What a model hands in is run by the product, and only that counts."""

import asyncio
import re
from dataclasses import replace

from pydantic import TypeAdapter

from reflexbox.files.trees import Tree, readable
from reflexbox.models.fixes import Repair, Reproduction, Tried
from reflexbox.orchestrator.changes import checkpoints, diffs, states
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.fixes.record import FixRecord
from reflexbox.orchestrator.fixes.reports.matching import mismatch
from reflexbox.orchestrator.fixes.tables import FixStepRow
from reflexbox.orchestrator.proofs import proving, testfiles, wording
from reflexbox.orchestrator.proofs.prover import Claim, Prover
from reflexbox.orchestrator.proofs.sides import Sides
from reflexbox.orchestrator.proofs.verdicts import Judgement
from reflexbox.orchestrator.proofs.wording import not_set_up
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import clip, some

ROUNDS = 3
TEST_SECONDS = 600
"""A fresh fork may have to compile the project first."""
STORED = TypeAdapter(Judgement)


class Judge:
    def __init__(self, record: FixRecord, sides: Sides) -> None:
        self._record, self._session, self._vault = record, record.session, record.session.vault
        self._prover = Prover(sides)
        self._turn = asyncio.Lock()
        """Attempts are proved one at a time, since they may reach one database, and would slow each other's tests."""

    async def reproduction(self, step: FixStepRow, fork: Session, claim: Claim) -> str:
        """Returns what to tell the model. It cannot plant the bug, since only its tests are taken."""
        base, claim = await self._vault.tree(self._record.row.base), replace(claim, seconds=TEST_SECONDS)
        made = await self._files_of(fork, base)
        files = base | await testfiles.with_tests_of(self._vault, base, made)
        flaw, outcome = await self._prover.reproduce(claim, base, _new_in(files, base))
        flaw = flaw or mismatch(self._record.report, f"{outcome.output}\n{outcome.app_log or ''}")
        if not (flaw or files != base or re.search("(?i)test|spec", claim.command)):
            flaw = "It fails, but it is no test, so the branch would have nothing to keep the fault from coming back."
        flaw = flaw and flaw + not_set_up(outcome)
        if flaw and (dropped := list(map(readable, differing(files, made)))):
            flaw += f" Only test files are kept, so it ran without your changes to {some(dropped)}."
        if flaw:
            advice = self.turn_down(step, claim.command, flaw.replace(" Is it named in `keep`?", ""))
            return "\n".join([f"NOT REPRODUCED: {advice}", *wording.shown(wording.outcome_parts("It ran", outcome))])
        shown = Reproduction(
            command=claim.command,
            expect=claim.expect or "",
            runs=claim.runs,
            with_app=claim.with_app,
            files=list(map(readable, differing(base, files))),
            state=await states.pin(self._vault, files),
            outcome=outcome,
        )
        self._record.save(step, result=shown.model_dump(), settled=True)
        return "REPRODUCED: Reflexbox ran it in a fresh sandbox, and it fails as reported."

    async def repair(self, step: FixStepRow, fork: Session, title: str, cause: str) -> str:
        """Returns what to tell the model."""
        claim, base, before = await self._case()
        made = await self._files_of(fork, before)
        files = await testfiles.with_tests_of(self._vault, made, before)
        dropped = list(map(readable, differing(made, files)))
        note = f" Your edits to tests were dropped: {some(dropped)}." if dropped else ""
        if files == before:
            return f"NOT FIXED: {self.turn_down(step, title, f'It changes no code.{note}')}"
        async with self._turn:
            found = await self._prover.judge(claim, base, _new_in(before, base), files)
        if found.verdict != "PROVEN":
            return "\n".join(
                [f"NOT FIXED: {self.turn_down(step, title, found.reason + note)}", *wording.evidence(found)]
            )
        changes = await diffs.between(self._vault, before, files)
        repair = Repair(
            title=" ".join(title.split()),
            cause=cause,
            files=[change.path for change in changes],
            lines=sum(change.added + change.removed + change.binary for change in changes),
            state=await states.pin(self._vault, files),
        )
        judgement = STORED.dump_python(found, mode="json")
        self._record.save(step, result=repair.model_dump() | {"judgement": judgement}, settled=True)
        return f"PROVEN: {found.reason}{note}"

    def turn_down(self, step: FixStepRow, what: str, why_not: str, *, last: bool = False) -> str:
        tried = [*self._record.step(step.id).tried, Tried(what=clip(what, 4000), why_not=why_not).model_dump()]
        settled = self._record.save(step, tried=tried, settled=last or len(tried) >= ROUNDS).settled
        return why_not if settled else f"{why_not} Mend it and submit again."

    async def conclude(self, step: FixStepRow) -> str:
        """Try each hunk of the repair that won, and make it the session's own. Returns the proof's reason."""
        assert step.result
        (claim, base, before), session = await self._case(), self._session
        repair, found = Repair.model_validate(step.result), STORED.validate_python(step.result["judgement"])
        files = await self._vault.tree(repair.state)
        await self._prover.try_hunks(claim, before, files, found.checks)
        await checkpoints.before_run(session, "a report's fix")
        clashes = await states.bring_in(session, base, [files])
        keep = list(map(readable, differing(base, before)))
        proof = await proving.record(self._record.db, session, claim, keep, found, base, files, repair.state)
        self._record.change(proof_id=proof.id)
        if clashes:
            return f"{found.reason} It is not among the session's changes, since {some(clashes)} changed meanwhile."
        return found.reason

    async def _case(self) -> tuple[Claim, Tree, Tree]:
        """What must be proven, the project, and the project with the reproduction."""
        row, shown = self._record.row, self._record.reproduction
        assert shown
        command, expect, suite = self._session.row.mask.restore([shown.command, shown.expect, row.suite])
        claim = Claim(command, expect, TEST_SECONDS, suite or None, shown.runs, shown.with_app, guessed=True)
        return claim, await self._vault.tree(row.base), await self._vault.tree(shown.state)

    async def _files_of(self, fork: Session, known: Tree) -> Tree:
        made = (await states.capture(fork, known)).files
        await states.add(self._vault, fork.vault.contents(_new_in(made, known)))
        return made


def _new_in(files: Tree, old: Tree) -> Tree:
    return dict(files.items() - old.items())
