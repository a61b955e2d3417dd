"""Which of a project's tests a change to one file answers to."""

import shlex
from collections.abc import Collection

from reflexbox.plan import languages, own
from reflexbox.plan.ecosystems import ECOSYSTEMS
from reflexbox.plan.files import around, parent
from reflexbox.plan.making import make
from reflexbox.plan.model import Launch
from reflexbox.plan.stored import Read, Stored
from reflexbox.review.stacks import ecosystem_of, runner_of

WITHOUT_PYTEST = (
    "elif [ -d tests ] && [ ! -f tests/__init__.py ]; then python -m unittest discover -s tests; "
    "else python -m unittest discover"
)


def usual_command(file: str, names: Collection[str], read: Read) -> str | None:
    """The plan's, for the nearest package that holds `file` and has tests, or for the solution that they are beside."""
    if not (runner := runner_of(file)):
        return None
    ecosystem, files = ecosystem_of(file), Stored(names, read)
    if own.NAME in names and languages.main(files, Launch(entry="."), None).language != ecosystem:
        files = Stored([name for name in names if name != own.NAME], read)  # its `test` is for another language
    packages = {parent(name) for name in names if ECOSYSTEMS[ecosystem].has_manifest(name)}
    for folder in (folder for folder in around(parent(file)) if folder == "." or folder in packages):
        if test := make(files, Launch(command=runner, cwd=folder)).test:
            command = test.command
            if " -m pytest" in command:  # a review installs only what the project declares
                command = f"if python -c 'import pytest' 2>/dev/null; then {command}; {WITHOUT_PYTEST}; fi"
            return f"cd {shlex.quote(f'./{test.folder}')} && {{ {command}\n}}"
    return None
