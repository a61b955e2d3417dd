"""Pattern search, in a process of its own so that no pattern can stall the supervisor."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.git import plain_env
from reflexbox.sandbox.processes import capture

SECONDS = 20


async def grep(folder: Path, pattern: str, options: Sequence[str], paths: Sequence[str]) -> bytes:
    """git's grep is the one with Perl patterns on every system. It follows no link."""
    argv = ["git", "grep", "--no-index", "-z", *options, "-e", pattern, "--", *paths]
    env = plain_env() | {"GIT_DIR": os.devnull}
    status, found, error = await capture(argv, cwd=folder, env=env, seconds=SECONDS)
    if status not in (0, 1):
        reason = error.decode(errors="replace").strip().removeprefix("fatal: ")[:300]
        raise Problem(Code.INVALID, f"The search failed: {reason}. Check the pattern.")
    return found


async def matching(lines: Sequence[bytes], pattern: str, *, regex: bool = True) -> list[int]:
    """The positions of the lines that match, ignoring case."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lines").write_bytes(b"".join(line.rstrip(b"\r") + b"\n" for line in lines))
        options = ["-h", "-n", "-a", "-i", "-P" if regex else "-F"]
        found = await grep(Path(folder), pattern, options, ["lines"]) if lines else b""
    return [int(row.partition(b"\0")[0]) - 1 for row in found.split(b"\n")[:-1]]
