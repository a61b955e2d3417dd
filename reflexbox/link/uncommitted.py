"""What the user has edited since their last commit. The sandbox has no repository to ask."""

import os

from reflexbox.files import edits
from reflexbox.files.trees import read_content
from reflexbox.link.project import Project
from reflexbox.link.repository import ask_git, without_filters

STATUS = ("--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules", ".")
"""Unlike `git diff`, this leaves the index as it is."""


def originals(project: Project) -> edits.Originals:
    root, found = project.root, {}
    if not ask_git(root, "rev-parse", "--verify", "HEAD"):
        return {}
    prefix = ask_git(root, "rev-parse", "--show-prefix").removesuffix("\n")
    changed = (row[3:].removeprefix(prefix) for row in ask_git(root, *without_filters(root), *STATUS).split("\0"))
    for name in edits.sources(project.files().keys() & changed):
        if content := read_content(root / name):
            original = os.fsencode(ask_git(root, "cat-file", "blob", f"HEAD:./{name}"))
            found[name] = edits.surviving(original, content.data)
    return found
