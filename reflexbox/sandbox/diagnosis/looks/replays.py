"""Go and Rust keep no values of a failure, and no lines by test. So their tests are run again, one at a time."""

import json
import os
import platform
import re
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks import delve, gocover
from reflexbox.sandbox.diagnosis.looks.attached import LLDB_ENV, lldb
from reflexbox.sandbox.diagnosis.looks.gocounters import Counters
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import MARK, capture

COMMAND = re.compile(r"\b(go|cargo) (test|run)\b")
RUST_FAILED = re.compile(r"^(?:---- (\S+) stdout ----|test (\S+) \.\.\. FAILED)$", re.MULTILINE)
GO_TEST = r"^((?:Test|Fuzz)\w*)$"
MOST_FAILING, MOST_PASSING = 3, 12
MOST_STOPS = 20
FRAMES_WITH_LOCALS = 4
SECONDS = 60
PASSING_SECONDS = 10
"""For a test of Go's that did not fail. A panic may have kept it from running, and from hanging."""
UNOPTIMISED = ("-gcflags=-N -l -dwarf=true", "-gcflags=./...=-N -l -dwarf=true")
KEEPER = """
language=$1; shift
{check}; status=$?
if [ $status != 0 ] || [ "$(ls -d {folder}/kept.* 2>/dev/null | wc -l)" -lt 8 ]; then
    kept=$(mktemp -d {folder}/kept.XXXXXX) program=$(realpath "$1"); shift
    if [ $language = go ]; then cp "$program" "$kept/program"; program=$kept/program; fi
    env -0 >"$kept/env"
    printf '%s\\0' $language $status "$PWD" "$program" "$@" >"$kept/words"
fi
exit $status
"""
"""`go` and `cargo` start each program through this. It notes those that fail, and the first few that pass."""


def keeping(env: dict[str, str], folder: Path, only: str = "") -> dict[str, str]:
    """With `only`, no program is run, and one counts as failed if it has a test of that name."""
    check = f'! grep -qaF -- {shlex.quote(only.partition("/")[0])} "$1"' if only else '"$@"'
    (script := folder / "keep").write_text(KEEPER.format(check=check, folder=shlex.quote(str(folder))))
    env = gocover.with_flags(env if only else gocover.covering(env, folder), *UNOPTIMISED, f"-exec=bash {script} go")
    return env | {f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER": f"bash {script} rust"}


def failed_tests(output: str) -> list[str]:
    return gocover.failed_tests(output) + list(dict.fromkeys(map("".join, RUST_FAILED.findall(output))))


@dataclass
class Program:
    language: str
    failed: bool
    cwd: Path
    argv: list[str]
    env: dict[str, str]

    @classmethod
    def kept_in(cls, folder: Path) -> "Program":
        words, pairs = (os.fsdecode((folder / name).read_bytes()).split("\0")[:-1] for name in ("words", "env"))
        env = {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name != MARK}
        argv = [word for word in words[3:] if not word.startswith(("-test.gocoverdir", "-test.testlogfile"))]
        return cls(words[0], words[1] != "0", Path(words[2]), argv, env)

    @property
    def has_tests(self) -> bool:
        return "-test.paniconexit0" in self.argv or Path(self.argv[0]).parent.name == "deps"

    async def tests(self) -> list[str]:
        """Those that the command chose."""
        if self.language == "rust":
            return await self._listed("--list", r"^(\S+): test$")
        flags = dict(word.split("=", 1) for word in self.argv if word.startswith(("-test.run=", "-test.skip=")))
        chosen = await self._listed(f"-test.list={flags.get('-test.run', '').partition('/')[0] or '.'}", GO_TEST)
        skip = flags.get("-test.skip", "")
        skipped = await self._listed(f"-test.list={skip}", GO_TEST) if skip and "/" not in skip else []
        return [name for name in chosen if name not in skipped]

    async def _listed(self, flag: str, pattern: str) -> list[str]:
        _, listed, _ = await capture([*self.argv, flag], cwd=self.cwd, env=self.env, seconds=SECONDS)
        return re.findall(pattern, listed.decode(errors="replace"), re.MULTILINE)

    def running(self, test: str) -> list[str]:
        if not test:
            return self.argv
        return (
            [*self.argv, f"-test.run={gocover.pattern(test)}"]
            if self.language == "go"
            else [self.argv[0], "--exact", test, "--include-ignored"]
        )


@dataclass
class Run:
    program: Program
    test: str
    """Empty for a program that has none."""
    failed: bool


class Replays:
    """Adds to a sight, whose failures are those that the command printed."""

    def __init__(self, folder: Path, project: Project, sight: Sight) -> None:
        self._folder, self._project, self._sight = folder, project, sight
        programs = (Program.kept_in(each.parent) for each in folder.glob("kept.*/words"))
        self._programs = sorted(programs, key=lambda each: not each.failed)

    async def with_locals(self, test: str) -> None:
        for program in (each for each in self._programs if each.failed):
            if program.language == "rust":
                await self._in_lldb([Run(program, test, True)], SECONDS, with_lines=False)
            else:
                await self._in_delve(Run(program, test, True))

    async def with_lines(self, output: str, seconds: float) -> None:
        try:
            runs = await self._runs(failed := failed_tests(output))
            await self._in_lldb([run for run in runs if run.program.language == "rust"], seconds, with_lines=True)
            await self._covered([run for run in runs if run.program.language == "go"], failed, seconds)
        except (Problem, OSError) as problem:
            self._sight.unseen.append(f"Values and lines, since running it again failed: {problem}")

    async def _runs(self, failed: list[str]) -> list[Run]:
        failing, passing = list[Run](), list[Run]()
        for program in self._programs:
            if not program.has_tests:
                failing.append(Run(program, "", program.failed))
                continue
            tests = await program.tests()
            own = [name for name in failed if program.failed and name.partition("/")[0] in tests]
            failing += [Run(program, name, True) for name in own]
            passing += [Run(program, name, False) for name in tests if name not in own]
        if failing and len(passing) > MOST_PASSING:
            self._sight.unseen.append(f"The lines of {len(passing) - MOST_PASSING} more passing tests.")
            passing.sort(
                key=lambda run: (not run.program.failed, -SequenceMatcher(a=run.test, b=failing[0].test).ratio())
            )
        return failing[:MOST_FAILING] + passing[:MOST_PASSING]

    async def _covered(self, runs: list[Run], failed: list[str], seconds: float) -> None:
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
            await self._in_delve(runs[0])

    async def _in_delve(self, run: Run) -> None:
        program, *arguments = run.program.running(run.test)
        async with delve.serving(
            ["exec", f"--wd={run.program.cwd}", program, "--", *arguments], run.program.env
        ) as client:
            if run.test:  # which a test's panic calls too, with its frames still on the stack
                await client.ask("CreateBreakpoint", Breakpoint={"functionName": "testing.(*common).Fail"})
            for _ in range(MOST_STOPS):
                if (state := (await client.ask("Command", name="continue"))["State"])["exited"]:
                    return
                stack = (await client.ask("Stacktrace", Id=-1, Depth=delve.DEPTH))["Locations"]
                frames = list(map(delve.frame, stack))
                own = [depth for depth, frame in enumerate(frames) if self._project.place(frame)]
                for depth in own[:FRAMES_WITH_LOCALS]:
                    frames[depth]["locals"] = await client.locals(depth)
                if self._add_locals(frames):
                    await self._add_lines(run, client, state["Pid"], frames)
                    return

    async def _add_lines(self, run: Run, client: delve.Delve, pid: int, frames: list[Json]) -> None:
        """A panic writes no coverage, so that is read from memory."""
        for told in self._sight.runs:
            if told["test"] == run.test and told["failed"] and not told["lines"]:
                await (counters := Counters(pid, self._project)).find(client)
                for file, line in sorted(counters.times([frames])):
                    told["lines"].setdefault(file, []).append(line)

    async def _in_lldb(self, runs: list[Run], seconds: float, *, with_lines: bool) -> None:
        if not runs:
            return
        told = [
            {
                "argv": run.program.running(run.test),
                "cwd": str(run.program.cwd),
                "env": run.program.env,
                "failed": run.failed,
            }
            for run in runs
        ]
        (self._folder / "runs").write_text(json.dumps(told))
        (replayed := self._folder / "replayed").write_text("")
        with suppress(Problem):  # what it had done by then still counts
            argv = lldb("replay", f"{self._project.root}/", with_lines)
            await capture(argv, cwd=self._folder, env=runs[0].program.env | LLDB_ENV, seconds=seconds)
        results = list(map(json.loads, replayed.read_text().splitlines()))
        for run, result in zip(runs, results, strict=False):
            self._sight.runs.append({"test": run.test, "failed": run.failed, "lines": result["lines"]})
            self._add_locals(result["frames"])
        if len(results) < len(runs):
            self._sight.unseen.append(f"{len(runs) - len(results)} of {len(runs)} runs under LLDB, which did not end.")

    def _add_locals(self, frames: list[Json]) -> bool:
        """Only to a failure at the same place, since a second run may go another way."""
        places = list(map(where, self._project.own(frames)))
        for report in self._sight.failures:
            own = self._project.own(report["error"]["frames"])
            if own and where(own[0]) in places and not any(each.get("locals") for each in own):
                start = next(depth for depth, each in enumerate(frames) if self._project.place(each) == where(own[0]))
                report["error"]["frames"] = frames[start:]
                return True
        return False
