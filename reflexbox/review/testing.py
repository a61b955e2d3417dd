"""How a project's own tests are run, and whether a change made them worse."""

import re
import shlex
from collections.abc import Collection

from reflexbox.models.changes import Outcome
from reflexbox.review.stacks import TEST_FILE, ecosystem_of

FAILURE = re.compile(
    r"(?m)^ *(?:(?:FAILED|ERROR) (\S+\.py\S*)"  # pytest
    r"|(?:FAIL|ERROR): (\w+ \(.*\))"  # unittest
    r"|--- FAIL: (\S+)|FAIL\t(\S+ \[build failed\])"  # Go
    r"|test (\S+) \.\.\. FAILED"  # Rust
    r"|Failed (\S+) \["  # .NET
    r"|not ok \d+ - (.+)|[✖✕●] (.+?)(?: \([\d.]+ ?ms\))?$|FAIL +(\S+ > .+))"  # Node, Jest, Vitest
)


def usual_command(file: str, names: Collection[str]) -> str | None:
    """For the package that holds `file`, or for the solution that its tests are beside."""
    ecosystem = ecosystem_of(file)
    if not ecosystem.tests:
        return None
    folders = {name[: name.rfind("/") + 1] for name in names if ecosystem.has_manifest(name)}
    tests = [name for name in names if TEST_FILE.search(name) and ecosystem_of(name) is ecosystem]
    for folder in sorted((folder for folder in {*folders, ""} if file.startswith(folder)), key=len, reverse=True):
        inline = ecosystem.runs == "cargo" and folder in folders
        if inline or any(name.startswith(folder) for name in tests):
            return f"cd {shlex.quote(f'./{folder}')} && {{ {ecosystem.tests}; }}"
    return None


def regression(before: Outcome, after: Outcome) -> str | None:
    if after.exit_code == 0:
        return None
    if after.exit_code is None:
        return None if before.exit_code is None else "The project's tests now time out."
    old, new = ({"".join(groups) for groups in FAILURE.findall(run.output)} for run in (before, after))
    if before.exit_code == 0 or (before.exit_code and new - old):
        return f"The project's tests get worse: {', '.join(sorted(new - old)[:5]) or 'they passed before'}."
    return "The project's tests no longer run." if old and not new else None
