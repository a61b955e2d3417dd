"""How a project's own tests are run."""

import shlex
from collections.abc import Collection

from reflexbox.review.stacks import TEST_FILE, ecosystem_of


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
