"""A repository's commits, branches and tags, and nothing else of it: no configuration, hook, remote or stash.

The stream is a line of JSON (`head`, `refs`, `shallow`, `hash`) and then a git pack.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from reflexbox.errors import Code, Problem
from reflexbox.files.tar import PIECE_BYTES
from reflexbox.link.repository import ask_git, start_git

WANTED = ("--branches", "--tags", "HEAD")


def check(root: Path) -> None:
    if not ask_git(root, "rev-list", "-1", "HEAD", "--", "."):
        raise Problem(Code.INVALID, f"--history needs git, and a repository with a commit of {root}.")


def stream(root: Path) -> Iterator[bytes]:
    head = ask_git(root, "symbolic-ref", "-q", "HEAD").strip()
    if not (prefix := ask_git(root, "rev-parse", "--show-prefix").removesuffix("\n")):
        yield from _packed(root, head)
        return
    with tempfile.TemporaryDirectory() as folder:
        _narrow(root, prefix, Path(folder), head or "refs/heads/detached")
        yield from _packed(Path(folder), head or "refs/heads/detached")


def _packed(root: Path, head: str) -> Iterator[bytes]:
    rows = ask_git(root, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags").splitlines()
    refs, tip = dict(row.split() for row in rows), ask_git(root, "rev-parse", "HEAD").strip()
    cut = root / ask_git(root, "rev-parse", "--git-path", "shallow").removesuffix("\n")
    shallow = cut.read_text() if cut.is_file() else ""
    algorithm = "sha1" if len(tip) == 40 else "sha256"
    yield json.dumps({"head": head or tip, "refs": refs, "shallow": shallow, "hash": algorithm}).encode() + b"\n"
    with start_git(root, "pack-objects", "--revs", "--stdout", "--delta-base-offset", stdin=subprocess.PIPE) as git:
        assert git.stdin and git.stdout
        with git.stdin:
            git.stdin.write("".join(f"{each}\n" for each in (tip, *refs.values())).encode())
        while piece := git.stdout.read(PIECE_BYTES):
            yield piece
    _check_end(git)


def _narrow(root: Path, prefix: str, folder: Path, head: str) -> None:
    """Make a repository of a folder's own history, as if that had always been the top. No sibling's file goes in."""
    start_git(folder, "init", "--template=", f"--initial-branch={head.removeprefix('refs/heads/')}").communicate()
    options = ("--show-original-ids", "--signed-tags=strip", "--tag-of-filtered-object=rewrite", "--reencode=yes")
    with (
        start_git(root, "fast-export", *options, *WANTED, "--", ".") as source,
        start_git(folder, "fast-import", "--quiet", "--force", stdin=subprocess.PIPE) as target,
    ):
        assert source.stdout and target.stdin
        target.stdin.writelines(_moved_up(source.stdout, prefix.count("/"), head))
    _check_end(source)
    _check_end(target)


def _moved_up(export: IO[bytes], levels: int, head: str) -> Iterator[bytes]:
    """Each commit gets a new id, so its message names the one that the user knows it by."""
    is_commit, trailer = False, b""
    while line := export.readline():
        word, _, rest = line.partition(b" ")
        if word in (b"blob\n", b"commit", b"tag", b"reset"):
            is_commit, trailer = word == b"commit", b""
        if word == b"original-oid":
            trailer = b"\nOriginal-commit: " + rest if is_commit else b""
        elif word == b"data":
            data = export.read(int(rest)) + trailer
            yield b"data %d\n%s" % (len(data), data)
        elif word in (b"M", b"D"):
            *facts, path = line.split(b" ", 3 if word == b"M" else 1)
            for below in path.split(b"/", levels)[levels:]:  # none if the folder was once a file
                yield b" ".join([*facts, b'"' + below if path.startswith(b'"') else below])
        else:
            yield b"%s %s\n" % (word, head.encode()) if word in (b"commit", b"reset") and rest == b"HEAD\n" else line


def _check_end(git: subprocess.Popen[bytes]) -> None:
    if git.returncode:
        raise Problem(
            Code.INVALID,
            "git could not read the whole history. If this is a partial clone, run `git fetch --refetch --no-filter`.",
        )
