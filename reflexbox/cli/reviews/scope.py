"""From a review's options to its scope, on the user's own machine."""

import codecs
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from reflexbox.cli.options import inside, locate, read_project_file
from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Content, read_content, readable
from reflexbox.link.project import Project, is_too_wide
from reflexbox.link.repository import start_git, without_filters
from reflexbox.models.reviews import Plan, Scope
from reflexbox.orchestrator.runs.settings import AgentSettings
from reflexbox.review import planning
from reflexbox.review.profile import CONFIG

HUNK = re.compile(rb"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@")
NEW_NAME = re.compile(rb'(?m)^\+\+\+ (?:"b/(.*)"|b/(.*?))\t?$')


def project_root(chosen: str | None) -> Path:
    root, _ = locate(None, chosen)
    if is_too_wide(root) and not chosen:
        raise Problem(Code.INVALID, "Your home folder is not a project. Go into one, or name it with --root.")
    return root


def project_at(root: Path) -> Project:
    include = [inside(str(glob)) for glob in read_project_file(root).get("include", [])]
    return Project(root, [*include, CONFIG])


def survey(
    project: Project, files: tuple[str, ...], globs: tuple[str, ...], ref: str | None, shell: bool
) -> tuple[Scope, Plan]:
    """With no server, model or sandbox."""
    root, names = project.root, project.files()
    scope = Scope(
        files=[_from_root(root, file) for file in files],
        globs=list(globs),
        changed=None if ref is None else _changed(root, ref),
        ignored=sorted(map(readable, project.ignored - names.keys())),
    )

    def read(wanted: list[str]) -> Iterator[tuple[str, Content]]:
        return ((name, content) for name in wanted if (content := read_content(root / name)))

    settings = AgentSettings.load()
    prices = settings.price(settings.model), settings.price(settings.review_model)
    return scope, planning.plan(names, read, scope, prices, shell)


def _from_root(root: Path, file: str) -> str:
    path = (Path(file) if os.path.lexists(file) else root / file).resolve()
    if not path.is_relative_to(root):
        raise Problem(Code.INVALID, f"{file} is not inside the project, {root}. --root names another.")
    return readable(path.relative_to(root).as_posix())


def _changed(root: Path, ref: str) -> dict[str, list[tuple[int, int]]]:
    """What this branch has done since it left `ref`, uncommitted and new files included. A range is taken as it is."""
    if not ref or ref.startswith("-"):
        raise Problem(Code.INVALID, f"--diff takes a branch, a tag or a commit, not {ref!r}.")
    plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--dst-prefix=b/", "--relative", "--unified=0"]
    span = [ref] if ".." in ref else ["--merge-base", ref]
    patch = _git(root, *without_filters(root), "diff", "--ignore-submodules", *plain, *span, "--")
    changed = {}
    for section in re.split(rb"(?m)^diff --git ", patch):
        if found := NEW_NAME.search(section.partition(b"\n@@")[0]):
            name = found[2] or codecs.decode(found[1], "unicode_escape").encode("latin-1")
            hunks = ((max(int(first), 1), int(count or 1)) for first, count in HUNK.findall(section))
            changed[readable(name)] = [(first, first + max(count, 1) - 1) for first, count in hunks]
    new = b"" if ".." in ref else _git(root, "ls-files", "-z", "--others", "--exclude-standard")
    return changed | {readable(name): [] for name in new.split(b"\0") if name}


def _git(root: Path, *args: str) -> bytes:
    with start_git(root, *args, may_fetch=True, stderr=subprocess.PIPE) as git:
        output, errors = git.communicate()
    if not git.returncode:
        return output
    said = errors.decode(errors="replace")
    if "--no-index" in said:
        said = "this is not a git repository"
    reason = said.partition("\n")[0].removeprefix("fatal: ").rstrip(".")
    raise Problem(Code.INVALID, f"--diff: {reason}.")
