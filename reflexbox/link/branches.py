"""Commits edits on a new branch of the user's repository. Their working tree, index and branch stay as they are.

Unlike `repository`, this is the user's own git at their own request, with their identity, filters and credentials.
"""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import SYMLINK, Content, check_name


@dataclass(frozen=True)
class Edit:
    path: str
    """From the project's root."""
    old: Content | None
    new: Content | None


@dataclass(frozen=True)
class Entry:
    mode: str
    blob: str


def run(folder: Path, *argv: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
    return os.fsdecode(_output(folder, *argv, stdin=stdin, env=env)).removesuffix("\n")


def _output(folder: Path, *argv: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    try:
        done = subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, env=os.environ | (env or {}))
    except FileNotFoundError:
        raise Problem(Code.UNAVAILABLE, f"{argv[0]} is not installed.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Problem(Code.UNAVAILABLE, f"`{' '.join(argv[:2])}` failed: {said[-800:]}")
    return done.stdout


class Repository:
    def __init__(self, root: Path) -> None:
        """`root` is the project's, which may lie below the repository's top."""
        self.top = root
        self.head = self.ask("rev-parse", "--verify", "HEAD^{commit}")
        if not self.head:
            raise Problem(Code.INVALID, f"A branch needs git, and a repository with a commit. {root} is in none.")
        self._prefix = self.git("rev-parse", "--show-prefix")
        self.top = Path(self.git("rev-parse", "--show-toplevel"))
        self.branch = self.ask("symbolic-ref", "--short", "HEAD")

    def git(self, *args: str, stdin: bytes = b"", **env: str) -> str:
        plain = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
        return run(self.top, "git", *args, stdin=stdin, env=plain | env)

    def ask(self, *args: str) -> str:
        """Empty if there is no answer."""
        try:
            return self.git(*args)
        except Problem:
            return ""

    def tip(self, branch: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")

    def check(self, branch: str | None) -> None:
        """What would stop a commit, found before any work is spent on it."""
        if branch is not None and self.ask("check-ref-format", "--branch", branch) != branch:
            raise Problem(Code.INVALID, f"git does not take {branch!r} as the name of a branch.")
        if not (self.ask("var", "GIT_AUTHOR_IDENT") and self.ask("var", "GIT_COMMITTER_IDENT")):
            raise Problem(
                Code.INVALID, "git does not know who you are. Set user.name and user.email with `git config`."
            )

    def uncommitted(self, but: Collection[Path] = ()) -> list[str]:
        """In the project, by their paths from its root."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        names = (row[3:] for row in self.git("status", *options, "--", self._prefix or ".").split("\0")[:-1])
        return [name.removeprefix(self._prefix) for name in names if self.top / name not in but]

    def commit(self, branch: str, edits: Iterable[Edit], message: str) -> str:
        """On top of HEAD. A branch that holds just this already is left as it is, so a failed push can be repeated."""
        tree = self._tree(edits)
        if tip := self.tip(branch):
            if self.ask("rev-parse", f"{tip}^{{tree}}", f"{tip}^@").split() == [tree, self.head]:
                return tip
            raise Problem(Code.CONFLICT, f"There is a branch {branch} already. Name another with --branch.")
        if tree == self.git("rev-parse", f"{self.head}^{{tree}}"):
            raise Problem(Code.CONFLICT, "Your last commit has these changes already.")
        signed = ["--gpg-sign"] if self.ask("config", "--type=bool", "commit.gpgSign") == "true" else []
        commit = self.git("commit-tree", *signed, "-p", self.head, tree, stdin=message.encode(errors="replace"))
        self.git("update-ref", "-m", "reflexbox", f"refs/heads/{branch}", commit, "")
        return commit

    def _tree(self, edits: Iterable[Edit]) -> str:
        rows, tangled = [], []
        for edit in edits:
            name = self._prefix + check_name(edit.path)
            old, new, committed = self._store(name, edit.old), self._store(name, edit.new), self._committed(name)
            if old and committed and old.blob == committed.blob:  # a disk may lack the executable bit
                new = new and (new if new.mode != old.mode else Entry(committed.mode, new.blob))
            elif committed not in (old, new):
                new = old and new and committed and self._merged(old, committed, new)
                tangled += [] if new else [edit.path]
            rows.append(f"{new.mode} {new.blob}\t{name}\0" if new else f"0 {'0' * len(self.head)}\t{name}\0")
        if tangled:
            raise Problem(
                Code.CONFLICT,
                f"No branch was made: the changes rest on edits to {', '.join(tangled)} that your last commit lacks. "
                "Commit those first, or apply without a branch.",
            )
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", self.head, stdin=b"", **index)
            self.git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)), **index)
            return self.git("write-tree", stdin=b"", **index)

    def _store(self, name: str, content: Content | None) -> Entry | None:
        """As `git add` would, with the line ends and filters that the repository asks for."""
        if not content:
            return None
        how = "--no-filters" if content.mode == SYMLINK else f"--path={name}"
        return Entry(content.mode, self.git("hash-object", "-w", "--stdin", how, stdin=content.data))

    def _committed(self, name: str) -> Entry | None:
        if name.startswith(self._submodules):
            raise Problem(Code.CONFLICT, f"No branch was made: {name} is in a submodule. Leave it out with --only.")
        facts = self.git("ls-tree", "-z", self.head, "--", name).partition("\t")[0].split()
        return Entry(facts[0], facts[2]) if facts[1:2] == ["blob"] else None

    @cached_property
    def _submodules(self) -> tuple[str, ...]:
        rows = self.git("ls-tree", "-r", "-d", "-z", self.head).split("\0")
        return tuple(row.partition("\t")[2] + "/" for row in rows if row.startswith("160000"))

    def _merged(self, old: Entry, committed: Entry, new: Entry) -> Entry | None:
        """The committed file with only the edit from `old` to `new`, if that stands apart from the user's own."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{number}" for number in range(3)]
            for path, entry in zip(paths, (committed, old, new), strict=True):
                Path(path).write_bytes(_output(self.top, "git", "cat-file", "blob", entry.blob))
            if subprocess.run(["git", "merge-file", *paths], cwd=self.top, capture_output=True).returncode:
                return None
            mode = committed.mode if new.mode == old.mode else new.mode
            return Entry(mode, self.git("hash-object", "-w", "--no-filters", paths[0]))
