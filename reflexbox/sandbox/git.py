"""Our own git repository for the workspace, kept outside it and blind to the user's configuration."""

import os
import subprocess
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.processes import capture

BASELINE = "refs/marks/baseline"
"""The project as the session began."""
SYNCED = "refs/marks/synced"
"""The project as the user's machine last had it."""


def plain_env() -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


class Git:
    def __init__(self, box: Box) -> None:
        self._folder = box.state / "git"
        self._root = box.workspace.root
        self._env = plain_env() | {"GIT_DIR": str(self._folder), "GIT_WORK_TREE": str(self._root)}

    @property
    def exists(self) -> bool:
        return (self._folder / "HEAD").exists()

    async def run(self, *args: str | Path, stdin: Any = subprocess.DEVNULL) -> bytes:
        status, out, err = await self.attempt(*args, stdin=stdin)
        if status:
            raise Problem(Code.INTERNAL, f"git {args[0]} failed: {err.decode(errors='replace').strip()}")
        return out

    async def attempt(self, *args: str | Path, stdin: Any = subprocess.DEVNULL) -> tuple[int, bytes, bytes]:
        return await capture(["git", *args], cwd=self._root, env=self._env, seconds=600, stdin=stdin)

    async def files(self, mark: str) -> dict[str, str] | None:
        """The fingerprint of every file at a mark, or None if there is no such mark yet."""
        status, listing, _ = await self.attempt("ls-tree", "-r", "-z", mark) if self.exists else (1, b"", b"")
        rows = (os.fsdecode(row).split("\t", 1) for row in listing.split(b"\0")[:-1])
        return None if status else {name: facts.replace(" blob", "") for facts, name in rows}
