"""Go and Rust keep no values of a failure, and no lines by test. So their tests are run again, one at a time."""

import asyncio
import tempfile
import time
from contextlib import ExitStack
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks.goruns import GoRuns
from reflexbox.sandbox.diagnosis.looks.programs import Program, Run, failed_tests
from reflexbox.sandbox.diagnosis.looks.rustruns import RustRuns
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Sight

LANGUAGES: dict[str, type[GoRuns | RustRuns]] = {"go": GoRuns, "rust": RustRuns}
MOST_FAILING = 3
AGAIN = "The values are from running that test again, alone."
VALUES_SECONDS = 15
"""And as long again as the other runs took, since a large project or a busy machine slows them all."""


class Replays(ExitStack):
    """Of one command, which leaves its programs in the `folder`."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._failing: list[Run] = []
        self._seconds = 0.0

    @cached_property
    def folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _programs(self) -> list[Program]:
        programs = (Program.kept_in(each.parent) for each in self.folder.glob("kept.*/words"))
        return sorted(programs, key=lambda each: not each.failed)

    def _of(self, program: Program, sight: Sight) -> GoRuns | RustRuns:
        return LANGUAGES[program.language](self.folder, self._project, sight)

    async def add_locals(self, sight: Sight, test: str) -> None:
        """To a sight whose failures are those that the command printed."""
        for program in (each for each in self._programs if each.failed):
            await self._of(program, sight).failure(Run(program, test, True))

    async def add_lines(self, sight: Sight, output: str, seconds: float, *, passes: bool) -> None:
        """With `passes`, the command is one to compare with."""
        began = time.monotonic()
        try:
            self._failing, passing = await self._runs(failed := failed_tests(output))
            passing = passing if self._failing or passes else []
            for language, kind in LANGUAGES.items():
                failing, others = (
                    [run for run in runs if run.program.language == language] for runs in (self._failing, passing)
                )
                if runs := failing + others[: kind.MOST_PASSING]:
                    await self._of(runs[0].program, sight).lines(runs, failed, seconds)
            made = sum(bool(run["test"]) and not run["failed"] for run in sight.runs)
            if self._failing and len(passing) > made:
                sight.unseen.append(f"The lines of {len(passing) - made} more passing tests.")
        except (Problem, OSError) as problem:
            sight.unseen.append(f"Values and lines, since running it again failed: {problem}")
        self._seconds = time.monotonic() - began

    async def _runs(self, failed: list[str]) -> tuple[list[Run], list[Run]]:
        """Those that fail, and those that pass with the most alike first."""
        failing, passing = list[Run](), list[Run]()
        for program in self._programs:
            if not program.has_tests:
                failing.append(Run(program, "", program.failed))
                continue
            tests = await program.tests()
            own = [name for name in failed if program.failed and name.partition("/")[0] in tests]
            if program.failed and program.language == "rust" and not own:
                own = await program.fatal_test()
            failing += [Run(program, name, True) for name in own]
            passing += [Run(program, name, False) for name in tests if name not in own]
        if failing:
            name = failing[0].test
            passing.sort(key=lambda run: (not run.program.failed, -SequenceMatcher(a=run.test, b=name).ratio()))
        return failing[:MOST_FAILING], passing

    async def add_turns(self, sight: Sight, places: list[Place]) -> None:
        """Of the first failing run, which is made once more."""
        if not (places and self._failing):
            return
        run = self._failing[0]
        try:
            async with asyncio.timeout(VALUES_SECONDS + self._seconds):
                sight.turns += await self._of(run.program, Sight()).turns(run, places)
        except (Problem, OSError) as problem:
            sight.unseen.append(f"The values at the lines, since one more run failed: {str(problem) or 'too slow.'}")
