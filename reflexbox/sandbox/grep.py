"""Pattern search, in a process of its own so that no pattern can stall the supervisor."""

import asyncio
import mmap
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.git import plain_env
from reflexbox.sandbox.processes import capture

SECONDS = 20
PIECE_BYTES = 2**20
UNSEEN = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(\w|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
"""Colours and their like, which no reply shows."""


async def grep(
    folder: Path, pattern: str, options: Sequence[str], paths: Sequence[str], seconds: float = SECONDS
) -> bytes:
    """git's grep is the one with Perl patterns on every system. It follows no link."""
    if "-P" in options and "$" in pattern:
        pattern = f"(*ANYCRLF){pattern}"
    argv = ["git", "grep", "--no-index", "-z", *options, "-e", pattern, "--", *paths]
    return await _search(argv, folder, {"GIT_DIR": os.devnull}, seconds)


async def _search(argv: list[str], folder: Path, env: dict[str, str], seconds: float = SECONDS) -> bytes:
    status, found, error = await capture(argv, cwd=folder, env=plain_env() | env, seconds=seconds)
    if status not in (0, 1):
        reason = error.decode(errors="replace").strip().removeprefix("fatal: ")[:300]
        raise Problem(Code.INVALID, f"The search failed: {reason}. Check the pattern.")
    return found


async def matching_lines(file: Path, pattern: str, *, regex: bool) -> set[int]:
    """The numbers of a file's lines that match, ignoring case."""
    with tempfile.TemporaryDirectory() as folder:
        return await _matching_lines(await asyncio.to_thread(_uncoloured, file, Path(folder)), pattern, regex=regex)


async def _matching_lines(file: Path, pattern: str, *, regex: bool) -> set[int]:
    """For plain ASCII, grep takes a third of git's time."""
    # -o keeps whole lines out of the pipe; a line with several matches is listed once for each.
    options = ["-h", "-n", "-a", "-i", "-o", "-P" if regex else "-F"]
    if regex or not (pattern.isascii() and file.exists()):
        found, mark = await grep(file.parent, pattern, options, [file.name]), b"\0"
    else:
        found, mark = await _search(["grep", *options, "-e", pattern, file.name], file.parent, {"LC_ALL": "C"}), b":"
    return {int(row.partition(mark)[0]) for row in found.split(b"\n")[:-1]}


def _uncoloured(file: Path, folder: Path) -> Path:
    """A copy in the folder, if it has any colours."""
    with suppress(OSError, ValueError), file.open("rb") as log, mmap.mmap(log.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data.find(b"\x1b") >= 0:
            with (folder / file.name).open("wb") as copy:
                while lines := log.readlines(PIECE_BYTES):
                    copy.write(UNSEEN.sub(b"", b"".join(lines)))
            return folder / file.name
    return file


async def matching(lines: Sequence[bytes], pattern: str, *, regex: bool = True) -> list[int]:
    """The positions of the lines that match, ignoring case."""
    with tempfile.TemporaryDirectory() as folder:
        text = b"".join(line.rstrip(b"\r") + b"\n" for line in lines)
        Path(folder, "lines").write_bytes(UNSEEN.sub(b"", text))
        options = ["-h", "-n", "-a", "-i", "-P" if regex else "-F"]
        found = await grep(Path(folder), pattern, options, ["lines"]) if lines else b""
    return [int(row.partition(b"\0")[0]) - 1 for row in found.split(b"\n")[:-1]]
