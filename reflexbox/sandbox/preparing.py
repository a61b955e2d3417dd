"""Runs the steps that come before the app, such as migrations."""

import asyncio
import hashlib
from functools import partial

from reflexbox.plan.model import Launch, Step
from reflexbox.sandbox import endings
from reflexbox.sandbox.building import BuildFailed
from reflexbox.sandbox.dependencies.installed import Installed, new_paths, paths_in
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.workspace import Workspace

STEP_SECONDS = 600
WITHOUT = ". The app starts without it"
NOT_ON_YOURS = "with --reach, the database may be your own. `prepare` in reflexbox.toml runs it"


class Preparer:
    def __init__(self, workspace: Workspace, installed: Installed, log: Log) -> None:
        self._workspace, self._installed, self._log = workspace, installed, log
        self._done = installed.folder.with_name("steps")
        """A file for each step that is not to be repeated."""
        self._done_to_data = installed.folder.with_name("data") / "steps"
        """Those that filled a database go wherever the data goes."""
        self.failures: list[str] = []
        """How the optional steps of the last run failed."""

    async def run(self, steps: list[Step], env: dict[str, str], launch: Launch) -> None:
        """What the steps add to the workspace is no change of anyone's, so it stays out of diffs."""
        workspace, self.failures = self._workspace, []
        before = await asyncio.to_thread(paths_in, workspace.root, self._installed.made)
        try:
            for step in steps:
                name = hashlib.sha256(step.line.encode(errors="replace")).hexdigest()
                mark = (self._done_to_data if step.writes_data else self._done) / name
                done = step.once and (mark.exists() or (self._done / name).exists())
                if launch.reached and step.writes_data and not step.asked:
                    self._log.note(f"`{step.line}` is not run: {NOT_ON_YOURS}")
                elif not done and await self._run(step, env) and step.once:
                    mark.parent.mkdir(parents=True, exist_ok=True)
                    mark.touch()
        finally:
            self._installed.add_prepared(map(workspace.name, new_paths(workspace.root, before)))

    async def _run(self, step: Step, env: dict[str, str]) -> bool:
        log, oom_kills = self._log, endings.oom_kills()
        log.note(f"Preparing with `{step.line}`")
        to_log = partial(log.write, "stderr")  # stdout is the app's alone
        folder = self._workspace.resolve(step.folder)
        async with Child(["bash", "-c", step.command], cwd=folder, env=env, stdout=to_log, stderr=to_log) as child:
            status = await child.wait(STEP_SECONDS)
        log.finish_lines()
        if status == 0:
            return True
        ending = f"took over {STEP_SECONDS} s" if status is None else endings.describe(status, oom_kills)
        if not step.optional:
            raise BuildFailed(endings.exit_code(status or 1), f"was not prepared: `{step.line}` {ending}")
        self.failures.append(f"`{step.line}` {ending}{WITHOUT}")
        log.note(self.failures[-1], "error")
        return False
