"""The newest Python for which a project's pinned packages need no compiling."""

import re
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.plan.python.requirements import canonical, name_of
from reflexbox.sandbox.processes import capture

SECONDS = 120
RESOLVE = ("uv", "pip", "compile", "-", "--no-deps", "--only-binary=:all:", "--no-python-downloads")


async def newest_fitting(pins: list[str], choices: list[str], folder: Path, env: dict[str, str]) -> str:
    """Of the choices, newest first, the one for which the fewest pins lack a wheel."""

    async def lacking(version: str, among: list[str]) -> list[str]:
        """uv names one at a time."""
        left = {name_of(pin): pin for pin in among}
        missing: list[str] = []
        while left:
            argv, listed = [*RESOLVE, f"--python-version={version}"], "\n".join(left.values()).encode()
            status, _, printed = await capture(argv, cwd=folder, env=env, seconds=SECONDS, stdin=listed)
            if not status:
                break
            error = printed.decode(errors="replace")
            words = map(canonical, re.findall(r"([\w.-]+)[=<>]", error.partition("No solution found")[2]))
            if not (name := next((word for word in words if word in left), None)):
                raise Problem(Code.UNAVAILABLE, f"The index was not read: {error[-300:].strip()}")
            missing.append(left.pop(name))
        return missing

    best, missing = choices[0], await lacking(choices[0], pins)
    for version in choices[1:]:
        # Most often nothing is gained, which the few pins that lack a wheel so far are enough to show.
        gains = missing and len(await lacking(version, missing)) < len(missing)
        if gains and len(fewer := await lacking(version, pins)) < len(missing):
            best, missing = version, fewer
    return best
