"""The one mechanism behind every proof: `prove_fix`, a review's fixes, and the fix of a report."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree, readable
from reflexbox.models.changes import Checks, Outcome, Quantity, Runs, SuiteCheck, Verdict
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.proofs import chance, comparing, hunks, testfiles, wording
from reflexbox.orchestrator.proofs.results import Results
from reflexbox.orchestrator.proofs.sides import Side, Sides
from reflexbox.orchestrator.proofs.verdicts import Judgement, Trial
from reflexbox.orchestrator.text.rendering import clip, some

SUITE_SECONDS = 900
MAX_HUNKS = 20
MAX_ALTERED, ALTERED_BYTES = 50, 4000
COMPILED_TESTS = re.compile(r"(cd \S+ && )?(\w+=\S* )*(go|cargo) test\b")
"""Their locals come only with a run whose output is not sent to a file."""


@dataclass(frozen=True)
class Claim:
    """That the command fails without a change, and passes with it."""

    command: str
    expect: str | None = None
    seconds: float = 120
    suite: str | None = None
    runs: int | None = None
    with_app: bool = False
    measure: Quantity | None = None
    guessed: bool = False
    """The product chose the suite, so the lack of one is no fault. The tests are the baseline's even then."""

    @property
    def old_tests(self) -> bool:
        return bool(self.suite) or self.guessed

    @property
    def strict(self) -> bool:
        return bool(self.old_tests or self.runs or self.with_app or self.measure)


class Prover:
    def __init__(self, sides: Sides) -> None:
        self._sides, self._vault = sides, sides.session.vault
        self._suites: dict[tuple[str, str], Results] = {}
        self._turns: dict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def judge(self, claim: Claim, old: Tree, kept: Tree, changed: Tree) -> Judgement:
        """`kept` is the reproduction, which the old files get too."""
        self._check(claim)
        self._sides.session.progress(f"Running the proof in fresh forks: {claim.command[:100]}")
        trial = Trial(claim.command, claim.expect, old | kept, changed)
        if not claim.strict:
            before, after = await self._sides.in_turn(
                trial.baseline, changed, lambda side: side.run(claim.command, claim.seconds)
            )
            return Judgement(*trial.judge(before, after), before, after)
        tried = await testfiles.with_tests_of(self._vault, changed, trial.baseline) if claim.old_tests else changed
        found = await (self._measure if claim.measure else self._repeat)(claim, trial, tried)
        found.checks.with_app = claim.with_app
        found.checks.altered = [
            change.model_copy(update={"diff": clip(change.diff, ALTERED_BYTES)})
            for change in (await testfiles.altered(self._vault, old, changed))[:MAX_ALTERED]
        ]
        if found.verdict == "NOT FIXED" and (undone := list(map(readable, differing(tried, changed)))):
            found.reason += f" The tests ran as the baseline has them, without the changes to {some(undone)}."
        if found.verdict == "PROVEN" and claim.suite:
            suite = found.checks.suite = await self.suite(
                claim.suite, old, changed, max(claim.seconds, SUITE_SECONDS), found.mended
            )
            if suite.worse or not (suite.ran or claim.guessed):
                found.verdict, found.reason = "NOT FIXED", f"{wording.suite(suite)} {wording.ONLY_THE_SUITE}"
                if suite.broken and found.checks.altered:
                    found.reason += f" {wording.NOT_EXCUSED}"
            else:
                found.reason += f" {wording.suite(suite)}"
        return found

    async def reproduce(self, claim: Claim, old: Tree, kept: Tree) -> tuple[str | None, Outcome]:
        """The baseline's half alone: why it shows no bug, if it shows none."""
        self._check(claim)
        files = old | kept
        trial = Trial(claim.command, claim.expect, files, files)
        async with self._sides.open(files) as side:
            outcome = _telling(trial, await _runs(claim, side)).outcome
            after = await states.capture(side.fork, files)
        edited = [readable(name) for name in differing(files, after.files) if name in old]
        if outcome.exit_code and edited and not claim.with_app:  # an app may well keep its data there
            return f"The command changed the project's own {some(edited)}, so its failure proves nothing.", outcome
        return trial.no_reproduction(outcome), outcome

    async def suite(
        self, command: str, old: Tree, changed: Tree, seconds: float, rewritten: Collection[str] = ()
    ) -> SuiteCheck:
        """Both sides run the old tests, so that no edit to a test gets a change through."""
        self._sides.session.progress(f"Running the project's tests before and after: {command[:100]}")
        key = (command, await states.pin(self._vault, old))
        async with self._turns[key]:
            if key not in self._suites:
                async with self._sides.open(old) as side:
                    self._suites[key] = await side.test(command, seconds)
        async with self._sides.open(await testfiles.with_tests_of(self._vault, changed, old)) as side:
            before, after = self._suites[key], await side.test(command, seconds)
        if names := comparing.behind_a_panic(before, after):
            async with self._sides.open(old) as side:
                only = f"""GOFLAGS+=' -run=^({"|".join(names)})$'\n{command}"""
                before = before.with_names_of(await side.test(only, seconds))
        if cases := comparing.renamed_cases(before, after, rewritten):
            async with self._sides.open(changed) as side:
                rewritten = {*rewritten, *comparing.replaced(cases, before, await side.test(command, seconds))}
        return comparing.compare(command, before, after, rewritten)

    async def try_hunks(self, claim: Claim, before: Tree, changed: Tree, checks: Checks) -> None:
        """Note the hunks without which the command passes too."""
        parts, checks.needless = [], []
        async for part in hunks.each_taken_out(self._vault, before, changed):
            parts.append(part)
            if len(parts) == MAX_HUNKS:
                break
        checks.hunks = len(parts)
        for hunk, files in parts:
            if files != before:
                self._sides.session.progress(f"Trying the fix without its change to {hunk.place}")
                async with self._sides.open(files) as side:
                    if all(run.outcome.exit_code == 0 for run in await _runs(claim, side, to_first_failure=True)):
                        checks.needless.append(hunk)

    def _check(self, claim: Claim) -> None:
        session = self._sides.session
        if claim.with_app and not session.launch.has_app:
            raise Problem(Code.INVALID, "with_app needs an app, and this session has none. Start one with run_app.")
        if claim.with_app and session.row.runtime == "local":
            raise Problem(Code.INVALID, "with_app needs containers: on the local runtime the apps would share ports.")
        if claim.measure and claim.runs and claim.runs < chance.FEWEST_RUNS:
            raise Problem(Code.INVALID, f"measure needs at least {chance.FEWEST_RUNS} runs to tell a gain from noise.")

    async def _repeat(self, claim: Claim, trial: Trial, tried: Tree) -> Judgement:
        befores, afters = await self._sides.in_turn(trial.baseline, tried, partial(_runs, claim))
        before = _telling(trial, befores)
        flawed = [run for run in afters if run.outcome.exit_code != 0 or comparing.evasion(before, run)]
        after = (flawed or afters)[0]
        verdict, reason = trial.judge(before.outcome, after.outcome)
        if verdict == "PROVEN" and (flaw := comparing.evasion(before, after) or _same(trial, tried)):
            verdict, reason = "NOT FIXED", flaw
        found = Judgement(verdict, reason, before.outcome, after.outcome, mended=before.failures)
        if claim.runs:
            failed = sum(not trial.no_reproduction(run.outcome) for run in befores)
            found.checks.runs = Runs(
                before=len(befores), failed_before=failed, after=len(afters), failed_after=len(flawed)
            )
            found.reason += f" {wording.runs(found.checks.runs)}"
        return found

    async def _measure(self, claim: Claim, trial: Trial, tried: Tree) -> Judgement:
        """In the order ABBA, so that a drift in the machine's load favours neither. The first round only warms up."""
        assert claim.measure
        samples: list[list[float]] = [[], []]
        outcomes: dict[int, Outcome] = {}
        async with self._sides.both(trial.baseline, tried) as sides:
            for turn in range((claim.runs or chance.USUAL_RUNS) + 1):
                for index in (1, 0) if turn % 2 else (0, 1):
                    side = sides[index]
                    if claim.with_app and (not turn or claim.measure == "memory"):  # a process's peak never falls
                        await side.start_app()
                    if claim.measure == "memory":
                        outcomes[index], value = await side.run_for_memory(claim.command, claim.seconds)
                    else:
                        outcomes[index] = await side.run(claim.command, claim.seconds)
                        value = outcomes[index].seconds
                    samples[index] += [value] if turn else []
                if fault := trial.not_measurable(outcomes[0], outcomes[1]):
                    return Judgement(*fault, outcomes[0], outcomes[1])
        measured = chance.measurement(claim.measure, *samples)
        flaw = _same(trial, tried) if measured.beyond_noise else None
        verdict: Verdict = "PROVEN" if measured.beyond_noise and not flaw else "NOT FIXED"
        return Judgement(
            verdict, flaw or wording.measurement(measured), outcomes[0], outcomes[1], Checks(measure=measured)
        )


async def _runs(claim: Claim, side: Side, to_first_failure: bool = False) -> list[Results]:
    """A run that times out is the last, since each more would take as long."""
    if claim.with_app:
        await side.start_app()
    done = []
    for _ in range(claim.runs or 1):
        done.append(run := await side.test(claim.command, claim.seconds))
        if run.outcome.exit_code is None or (to_first_failure and run.outcome.exit_code):
            break
    failed = next((run.outcome for run in done if run.failed and run.outcome.exit_code), None)
    if failed and not to_first_failure and COMPILED_TESTS.match(claim.command):
        failed.evidence = failed.evidence or (await side.run(claim.command, claim.seconds)).evidence
    return done


def _telling(trial: Trial, runs: list[Results]) -> Results:
    """The first run that shows the bug, or else the first that fails."""
    return min(runs, key=lambda run: (bool(trial.no_reproduction(run.outcome)), run.outcome.exit_code == 0))


def _same(trial: Trial, tried: Tree) -> str | None:
    return "Both sides ran the same files, so the difference is chance." if trial.baseline == tried else None
