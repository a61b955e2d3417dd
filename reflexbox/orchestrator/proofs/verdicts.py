"""What two runs of a command prove. A failure for any reason but the bug proves nothing."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from reflexbox.files.trees import Tree, folders_of, readable
from reflexbox.models.changes import Checks, Outcome, Verdict
from reflexbox.orchestrator.text.rendering import some

NOT_STARTED = (126, 127)
NOTHING_RAN = re.compile(
    r"^.*(: command not found$|^\S*sh: \d+: .*: not found$|\bno tests ran\b|^NO TESTS RAN|^No tests? (files )?found"
    r"|\bMissing script: |No rule to make target|^\S*python[\d.]*: (can't open file|No module named )"
    r"|has no attribute 'test\w*'|^error: no (test|bin|example) target named).*",
    re.MULTILINE,
)
NO_FOLDER = re.compile(r"(?m)^bash: (?:\w+: )?line \d+: cd: (.+): No such file or directory$")
COUNTS = re.compile(r"(?m)^(?:running (?=\d+ tests?$)|ok  \t\S+\t\S+ ?)(\d+|.*)")
"""Of the tests of each of Cargo's programs, or what Go remarks of a package's."""
NO_RUNNER = re.compile(r"(?m)^\S*python[\d.]*: No module named (\w+)$|: (pytest): (?:command )?not found$")
ONLY_THE_PROJECT = "A proof has only the project's files: move it there, and name it in `keep`."
ABSENT = re.compile(r"no such file|not found|cannot find|could not find|no module named|can't open", re.IGNORECASE)


@dataclass
class Judgement:
    verdict: Verdict
    reason: str
    before: Outcome | None = None
    after: Outcome | None = None
    checks: Checks = field(default_factory=Checks)
    mended: tuple[str, ...] = ()
    """The tests that the command showed failing on the baseline."""


@dataclass
class Trial:
    command: str
    expect: str | None
    baseline: Tree
    """With the kept files."""
    changed: Tree

    def judge(self, before: Outcome, after: Outcome) -> tuple[Verdict, str]:
        if flaw := self.no_reproduction(before):
            return "NOT REPRODUCED", flaw
        if before.not_installed and not (after.not_installed or self.expect or before.failed_a_step):
            return "NOT REPRODUCED", "Only the baseline lacked its dependencies. Name the failure with `expect`."
        if after.failed_a_step and not before.failed_a_step:
            return "NOT FIXED", "The changes break a step that the baseline gets through."
        if after.not_started:
            return "NOT FIXED", f"With the changes the app does not come up, or dies. {after.not_started}"
        if after.exit_code is None:
            return "NOT FIXED", "With the changes the command timed out."
        if after.exit_code not in (0, before.exit_code):
            codes = f"exit code {after.exit_code}, not {before.exit_code}"
            return "NOT FIXED", f"The command still fails with the changes, but in another way: {codes}."
        if after.exit_code:
            return "NOT FIXED", "The command still fails with the changes."
        if self.baseline == self.changed:
            return "NOT FIXED", "Both runs had the same files, so the command is flaky, or `keep` holds the fix."
        if gone := self._named(self.baseline, self.changed):
            return "NOT FIXED", f"The changes delete {some(gone)}, which the command names."
        return "PROVEN", "The command fails on the baseline and passes with the changes."

    def not_measurable(self, before: Outcome, after: Outcome) -> tuple[Verdict, str] | None:
        """A run that fails, or leaves out its work, is quick and small for no good reason."""
        sides: list[tuple[Verdict, str, Outcome]] = [
            ("NOT REPRODUCED", "On the baseline", before),
            ("NOT FIXED", "With the changes", after),
        ]
        for verdict, where, outcome in sides:
            if outcome.not_started:
                return verdict, f"{where} the app does not start. {outcome.not_started}"
            if outcome.exit_code != 0:
                return verdict, f"{where} the command fails or times out. To be measured it must pass on both sides."
            if self.expect and not outcome.shows(self.expect):
                return verdict, f"{where} the output lacks the `expect` text."
        return None

    def no_reproduction(self, before: Outcome) -> str | None:
        if missing := self._named(self.changed, self.baseline):
            return f"The baseline has no {some(missing)}, so a failure there proves nothing. Name it in `keep`."
        if before.exit_code is None:
            return (
                f"On the baseline the command timed out after {before.seconds * 1000:,.0f} ms, which proves nothing. "
                "To show a hang, use `timeout 10 ...`."
            )
        if before.exit_code == 0:
            counts = set(COUNTS.findall(before.output))
            how = "runs no test" if counts and counts <= {"0", "[no tests to run]"} else "passes"
            return f"The command {how} on the baseline, so it does not show the bug."
        if runner := self._missing_runner(before):
            instead = "Use `python -m unittest` or a plain script, or add it to a manifest and name that in `keep`."
            return f"{runner} is not installed, so the reproduction never ran. {instead}"
        if before.exit_code in NOT_STARTED:
            return "On the baseline the command was not found or could not start, which proves nothing."
        if folder := NO_FOLDER.search(before.output):
            return (
                f"The sandbox has no {folder[1][:200]}, so the reproduction never ran. It starts at the project's root."
            )
        if sign := NOTHING_RAN.search(before.output):
            hint = ONLY_THE_PROJECT if "/tmp/" in sign[0] else "Is it named in `keep`?"
            return f"On the baseline the reproduction never ran ({sign[0].strip()[:200]}). {hint}"
        if self.expect:
            return None if before.shows(self.expect) else "The baseline's failure does not show the `expect` text."
        if before.not_started:
            return f"On the baseline the app does not start. If that is the bug, give `expect`. {before.not_started}"
        complaints = {word for line in before.output.splitlines() if ABSENT.search(line) for word in _words(line)}
        last_parts = {word.rpartition("/")[2] for word in complaints}
        new = (PurePosixPath(name) for name in self.changed.keys() - self.baseline.keys())
        if missed := sorted(readable(str(path)) for path in new if not last_parts.isdisjoint([path.name, path.stem])):
            return (
                f"The baseline fails for want of {some(missed)}. If that is the reproduction, name it in `keep`; "
                "if its absence is the bug, say so with `expect`."
            )
        return None

    def _missing_runner(self, before: Outcome) -> str | None:
        """What the command runs and no file of the project could be, so that `keep` cannot help."""
        found = NO_RUNNER.search(before.output)
        name = found and (found[1] or found[2])
        return None if name in {PurePosixPath(path).stem for path in _paths(self.changed)} else name

    def _named(self, having: Tree, lacking: Tree) -> list[str]:
        """The files and folders that the command names and only one side has."""
        words = _words(self.command)
        only = _paths(having) - _paths(lacking)
        return sorted(readable(path) for path in only if path in words or (" " in path and path in self.command))


def _words(text: str) -> set[str]:
    return {word.removeprefix("./").rstrip("/.") for word in re.split(r"""[\s'"`;&|<>()=:,]+""", text)}


def _paths(tree: Tree) -> set[str]:
    return {*tree, *(folder for name in tree for folder in folders_of(name))}
