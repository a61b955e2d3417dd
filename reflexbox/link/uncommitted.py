"""What the user has edited since their last commit. The sandbox has no repository to ask."""

import os

from reflexbox.files import edits
from reflexbox.files.trees import read_content
from reflexbox.link.project import Project
from reflexbox.link.repository import ask_git, listing


def originals(project: Project) -> edits.Originals:
    """Not by `git diff`, which runs the repository's filters."""
    rows = (row.split("\t", 1) for row in ask_git(project.root, "ls-tree", "-rz", "HEAD").split("\0")[:-1])
    if not (committed := {name: facts.split()[2] for facts, name in rows}):
        return {}
    own, present = listing(project.root), project.fingerprints()
    found = {}
    for name in edits.sources(name for name in own.keys() & present if present[name].split()[1] != committed.get(name)):
        original = ask_git(project.root, "cat-file", "blob", committed[name]) if name in committed else ""
        if content := read_content(project.root / name):
            found[name] = edits.surviving(os.fsencode(original), content.data)
    return found
