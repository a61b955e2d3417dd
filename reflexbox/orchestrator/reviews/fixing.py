"""Fixes: each is made in its own fork and checked alone, then the kept ones are combined and checked together."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree, readable
from reflexbox.models.changes import State
from reflexbox.models.reviews import Finding, Fix, NewFixes
from reflexbox.orchestrator.changes import checkpoints, states
from reflexbox.orchestrator.changes.merging import differing, overlaid
from reflexbox.orchestrator.proofs import wording
from reflexbox.orchestrator.proofs.prover import Claim, Prover
from reflexbox.orchestrator.reviews.reproducer import REPRODUCTION_SECONDS, Reproducer
from reflexbox.orchestrator.reviews.scheduler import Scheduler
from reflexbox.orchestrator.reviews.tables import StepRow
from reflexbox.orchestrator.runs.pipelines import WORKING
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import clip, some
from reflexbox.review.testing import usual_command

EXCERPT_BYTES = 2500


class Order(NewFixes):
    base: State
    """The files that the fixes start from."""


def finding_of(step: StepRow) -> Finding:
    return Finding.model_validate(step.given["finding"])


@dataclass
class Fixer(Scheduler):
    _provers: dict[str, Prover] = field(default_factory=dict)
    """By test command, since each remembers how the tests did before."""

    def __post_init__(self) -> None:
        self.order, self._session = Order.model_validate(self.record.row.fixes), self.record.session

    async def fix(self) -> None:
        await self.work("fix", self._equip)
        await self._deliver(await self._combine())

    async def judge(self, step: StepRow, fork: Session, summary: str) -> Fix:
        """The fix that the fork holds now. It stays `checking` until it has been tried with the others."""
        finding, base = finding_of(step), await self._base()
        made = (await states.capture(fork, base)).files
        own = finding.reproduction.files if finding.reproduction else {}
        changed = [name for name in differing(base, made) if name not in own]
        if not changed:
            return Fix(status="dropped", reason="It changes nothing.", summary=summary)
        vault, files = self._session.vault, overlaid(base, made, changed)
        await states.add(vault, fork.vault.contents({name: made[name] for name in changed if name in made}))
        holds, reason = await self._check(files, [finding])
        return Fix(
            status="checking" if holds else "dropped",
            reason=reason,
            summary=summary,
            files=list(map(readable, changed)),
            base=self.order.base,
            state=await states.pin(vault, files),
        )

    async def _equip(self, step: StepRow, reproducer: Reproducer) -> Session | None:
        finding, base = finding_of(step), await self._base()
        reason = None
        if finding.label != "reproduced" and self.order.proven_only:
            reason = "It has no reproduction, and only proven fixes were asked for."
        elif finding.file not in base:
            reason = f"The project no longer has {finding.file}."
        elif finding.label == "reproduced" and finding.reproduction and self.order.base != self.record.row.reviewed:
            replay = await reproducer.replay(base, finding.reproduction)
            reason = None if replay.reproduced else f"It no longer reproduces. {replay.reason}"
        if reason:
            self.record.save(step, result=Fix(status="dropped", reason=reason).model_dump(), settled=True)
            return None
        files = await reproducer.files_of(finding.reproduction) | base
        return await reproducer.fork(files, ["write"] if reproducer.obstacle else WORKING)

    async def _check(self, files: Tree, findings: Sequence[Finding]) -> tuple[bool, str]:
        """Whether the files hold a fix for each finding, and the grounds or the flaw."""
        base, grounds = await self._base(), []
        rewritten: set[str] = set()
        for finding in findings:
            if finding.label == "reproduced" and (shown := finding.reproduction):
                kept = await self.reproducer(finding.file).files_of(shown)
                claim = Claim(shown.command, shown.expect, REPRODUCTION_SECONDS, guessed=True)
                found = await Prover(self.reproducer(finding.file).sides).judge(claim, base, kept, files | kept)
                if found.verdict != "PROVEN":
                    output = clip(found.after.output if found.after else "", EXCERPT_BYTES)
                    return False, f"The reproduction of {finding.id} does not prove it. {found.reason}\n{output}"
                rewritten |= {*found.mended}
        for command, finding in {await self._test_command(each, base): each for each in findings}.items():
            if command:
                prover = self._provers.setdefault(command, Prover(self.reproducer(finding.file).sides))
                suite = await prover.suite(command, base, files, self._settings.review_test_seconds, rewritten)
                if suite.worse:
                    return False, f"{suite.worse}\n{clip(suite.output, EXCERPT_BYTES)}"
                grounds.append(wording.suite(suite))
        proof = "Its reproduction now passes." if findings[0].label == "reproduced" else "It has no reproduction."
        return True, " ".join([proof, *(grounds or ["No tests were run."])])

    async def _combine(self) -> list[StepRow]:
        """All at once if they agree. Otherwise one by one, so that only those at fault are dropped."""
        steps = [s for s in self.record.steps(StepRow.stage == "fix") if s.result and s.result["status"] == "checking"]
        if len(steps) < 2 or not await self._fault(steps):
            return steps
        kept = steps[:1]
        for step in steps[1:]:
            if fault := await self._fault([*kept, step]):
                self._mark(step, status="dropped", reason=f"It works alone, but not with the other fixes. {fault}")
            else:
                kept.append(step)
        return kept

    async def _fault(self, steps: list[StepRow]) -> str | None:
        files, clashes = await states.combine(self._session.vault, await self._base(), await self._trees(steps))
        if clashes:
            return f"They clash in {some(clashes)}. Ask for it again."
        holds, reason = await self._check(files, list(map(finding_of, steps)))
        return None if holds else reason

    async def _deliver(self, steps: list[StepRow]) -> None:
        """Into the session's workspace, from where `apply` takes them."""
        if not steps:
            return
        session = self._session
        await checkpoints.before_run(session, "the review's fixes")
        if clashes := await states.bring_in(session, await self._base(), await self._trees(steps)):
            raise Problem(Code.CONFLICT, f"The fixes clash with edits made meanwhile to {some(clashes)}.")
        for step in steps:
            self._mark(step, status="proven" if finding_of(step).label == "reproduced" else "unproven")

    async def _trees(self, steps: list[StepRow]) -> list[Tree]:
        return [await self._session.vault.tree(Fix.model_validate(step.result).state) for step in steps]

    def _mark(self, step: StepRow, **values: str) -> None:
        self.record.save(step, result=(step.result or {}) | values)

    async def _test_command(self, finding: Finding, base: Tree) -> str | None:
        if self.reproducer(finding.file).no_image:
            return None
        if self.order.test_command is not None:
            return self.order.test_command
        read = partial(self._session.vault.contents_of, base)
        return await asyncio.to_thread(usual_command, finding.file, base, read)

    async def _base(self) -> Tree:
        return await self._session.vault.tree(self.order.base)
