"""Go's programs and tests, run again: for their coverage, and under Delve."""

import re
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks import delve, go, gocover
from reflexbox.sandbox.diagnosis.looks.gocounters import Counters
from reflexbox.sandbox.diagnosis.looks.programs import Run, add_locals
from reflexbox.sandbox.diagnosis.project import Place, Project, frame_at, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import capture

MOST_STOPS, MOST_HITS = 20, 60
FRAMES_WITH_LOCALS = 4
PASSING_SECONDS = 10
"""For a test that did not fail. A panic may have kept it from running, and from hanging."""
FAIL = {"functionName": "testing.(*common).Fail"}
"""Which a test's panic calls too, with its frames still on the stack."""
SILENT = re.compile(r"\.Fail(Now)?\(\)")
GIVES_UP = re.compile(r"\s*case <-(time\.After\(|[\w.]+\.C:|[\w.]+\.Done\(\)|\w*(?i:timeout|deadline)\w*:)")


class GoRuns:
    MOST_PASSING = 12

    def __init__(self, folder: Path, project: Project, sight: Sight) -> None:
        self._folder, self._project, self._sight = folder, project, sight

    async def lines(self, runs: list[Run], failed: list[str], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for run in runs:
            program, profile = run.program, self._folder / "profile"
            if run.test:
                profile.unlink(missing_ok=True)
                subtests = [
                    gocover.pattern(name) for name in failed if not run.failed and name.startswith(f"{run.test}/")
                ]
                argv = [*program.running(run.test), f"-test.coverprofile={profile}", f"-test.skip={'|'.join(subtests)}"]
                argv += [] if run.failed else [f"-test.timeout={PASSING_SECONDS}s"]
                status, _, _ = await capture(
                    argv, cwd=program.cwd, env=program.env, seconds=deadline - time.monotonic()
                )
                if bool(status) != run.failed:  # it needs another test before it, or a panic had kept it from running
                    continue
            lines = await gocover.lines(self._folder, self._project, program.env)
            self._sight.runs.append({"test": run.test, "failed": run.failed, "lines": lines})
        if runs and runs[0].failed:
            await self.failure(runs[0])

    async def failure(self, run: Run) -> None:
        """A subtest that goes another way alone may need those before it."""
        whole = replace(run, test=run.test.partition("/")[0])
        if not await self._failure(run, run) and whole != run:
            await self._failure(run, whole)

    async def _failure(self, run: Run, within: Run) -> bool:
        async with _debugging(within) as client:
            for _ in range(MOST_STOPS):
                if (state := (await client.ask("Command", name="continue"))["State"])["exited"]:
                    break
                if within != run and await client.text("c.name") != run.test:
                    continue
                frames = await client.stack(self._project, FRAMES_WITH_LOCALS)
                if not await self._reword(run, client, frames, must_match="/" in within.test):
                    break
                if add_locals(self._sight.failures, frames, self._project):
                    blocks = filter(None, (self._project.opener(where(each)) for each in self._project.own(frames)))
                    gave_up = any(GIVES_UP.match(self._project.text(each)) for each in blocks)
                    waiters = await self._add_waiters(client, state) if gave_up else []
                    await self._add_lines(run, client, state["Pid"], [frames, *waiters])
                    return True
        return False

    async def _reword(self, run: Run, client: delve.Delve, frames: list[Json], *, must_match: bool) -> bool:
        """The test has failed here. Its first words may have been a `t.Log`, or of another case of a map."""
        failures, own = self._sight.failures, self._project.own(frames)
        told = next((each for each in failures if each.get("thread") == run.test and "logged" in each), None)
        if not (told and own) or any(each["function"] == "runtime.gopanic" for each in frames):
            return True
        place, words = entry = gocover.last_entry(await client.text("c.output"))
        there = next((each for each in own if f"{Path(each['file']).name}:{each['line']}" == place), None)
        if there and entry not in told["logged"]:
            if must_match:
                return False
            words += " (in a second run, which went another way)"
        if there and place in dict(told["logged"]):
            told["error"] = {"message": words, "frames": [frame_at(where(there))]}
        elif not there and SILENT.search(self._project.text(where(own[0]))):
            told["error"] = {"message": "no message", "frames": [frame_at(where(own[0]))]}
        return True

    async def turns(self, run: Run, places: list[Place]) -> list[Json]:
        """The stack at each line's last turn before the failure, and how many `times` it ran."""
        numbers, stacks, times = set[int](), dict[int, list[Json]](), Counter[int]()
        async with _debugging(run) as client:
            for file, line in places:
                with suppress(Problem):  # it has no statement
                    place = {"file": str(self._project.root / file), "line": line}
                    numbers.add((await client.ask("CreateBreakpoint", Breakpoint=place))["Breakpoint"]["id"])
            while numbers and not (state := (await client.ask("Command", name="continue"))["State"])["exited"]:
                if (number := (state["currentThread"].get("breakPoint") or {}).get("id")) not in numbers:
                    break
                times[number] += 1
                stacks[number] = await client.stack(self._project, 1)
                if times[number] > MOST_HITS:
                    numbers.remove(number)
                    await client.ask("ClearBreakpoint", Id=number)
        return [{"frames": stacks[number], "times": times[number]} for number in numbers & stacks.keys()]

    async def _add_waiters(self, client: delve.Delve, state: Json) -> list[list[Json]]:
        """The other goroutines, for which the test's time is up. Returns their stacks."""
        others = [each for each in await client.goroutines() if each["id"] != state["currentThread"]["goroutineID"]]
        self._sight.take({"waiters": (waiters := await go.waiters(client, others, self._project))}, state["Pid"])
        return [each["frames"] for each in waiters]

    async def _add_lines(self, run: Run, client: delve.Delve, pid: int, stacks: list[list[Json]]) -> None:
        """From memory. A panic writes no coverage, and of a hang only what ran before the test tidied up counts."""
        for told in self._sight.runs:
            if told["test"] == run.test and told["failed"] and (stacks[1:] or not told["lines"]):
                await (counters := Counters(pid, self._project)).find(client)
                told["lines"] = {}
                for file, line in sorted(counters.times(stacks)):
                    told["lines"].setdefault(file, []).append(line)


@asynccontextmanager
async def _debugging(run: Run) -> AsyncIterator[delve.Delve]:
    """A test stops where it fails."""
    program, *arguments = run.program.running(run.test)
    quiet = [*arguments, "-test.v=false"] if run.test else arguments  # or it would keep no log
    async with delve.serving(["exec", f"--wd={run.program.cwd}", program, "--", *quiet], run.program.env) as client:
        if run.test:
            await client.ask("CreateBreakpoint", Breakpoint=FAIL)
        yield client
