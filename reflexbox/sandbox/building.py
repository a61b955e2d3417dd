"""The step between a compiled language's source and its program."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reflexbox.sandbox import endings
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.processes import Child


class BuildFailed(Exception):
    def __init__(self, exit_code: int, reason: str) -> None:
        super().__init__(reason)
        self.exit_code = exit_code
        self.reason = reason


@dataclass(frozen=True)
class Build:
    entry: Path
    """A file or a folder."""
    root: Path
    products: Path
    """A folder outside the workspace, which lasts as long as the session."""
    debug: bool
    env: dict[str, str]
    log: Log

    def nearest(self, pattern: str) -> list[Path]:
        """The manifests that match, in the closest folder at or above the entry that has any."""
        folders = (folder for folder in (self.entry, *self.entry.parents) if folder.is_relative_to(self.root))
        return next(filter(None, (sorted(folder.glob(pattern)) for folder in folders)), [])

    async def run(self, *argv: str | Path, cwd: Path, stdout: Callable[[bytes], object] | None = None) -> None:
        """Run a compiler for as long as it takes. What it prints is logged, and never read as a crash."""
        to_log = partial(self.log.write, "stderr")  # stdout is the app's alone
        oom_kills = endings.oom_kills()
        async with Child(argv, cwd=cwd, env=self.env, stdout=stdout or to_log, stderr=to_log) as child:
            status = await child.wait()
        if status:
            # A compiler reports the death of one of its own processes as a plain failure.
            ending = endings.describe(-9 if endings.oom_kills() > oom_kills else status, oom_kills)
            raise BuildFailed(endings.exit_code(status), f"did not compile: `{argv[0]}` {ending}")
