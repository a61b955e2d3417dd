"""Rust's programs and tests, run again by `replay.py` and `tracer.py` in `probes/rust`."""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox import probes
from reflexbox.sandbox.crashes.commands import Reports
from reflexbox.sandbox.diagnosis.looks.attached import LLDB_ENV, lldb
from reflexbox.sandbox.diagnosis.looks.programs import SECONDS, Run, add_locals
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import capture

TRACER = str(probes.FOLDER / "rust/tracer.py")
PASSING_SECONDS = 10
PRINTED_BYTES = 2**20
RETURNED = re.compile(r"^Error: (.*(?:\n\nCaused by:(?:\n +.+)*)?)", re.MULTILINE)
PASSED_ON = {
    True: "this `?` was the first to pass the error on",
    False: "this `?` was the first to pass on the last error that any did, which may have been handled",
}
NO_LINES = "Rust's lines and values, since the build has no debug information. Leave out `--release`."


class RustRuns:
    MOST_PASSING = 200

    def __init__(self, folder: Path, project: Project, sight: Sight) -> None:
        self._folder, self._project, self._sight = folder, project, sight

    async def lines(self, runs: list[Run], failed: list[str], seconds: float) -> None:
        for report in self._sight.failures:
            report["origin"] = "test" if report.get("thread") in failed else report["origin"]
        for run, result in zip(runs, await self._replay(runs, "lines", seconds), strict=False):
            self._add_failure(run, result)
        results = await self._results([sys.executable, "-I", TRACER], runs[0], "traced", seconds)
        for run, result in zip(runs, results, strict=False):
            if bool(result["status"]) == run.failed:  # or else it goes another way alone
                lines: dict[str, list[int]] = {}
                for file, line in result["ran"]:
                    lines.setdefault(file, []).append(line)
                self._sight.runs.append({"test": run.test, "failed": run.failed, "lines": lines})
        if not results or (runs[0].failed and not results[0]["status"]):
            why = "passed" if results else "did not run to its end"
            self._sight.unseen.append(f"Lines, since it {why} when it was tried again.")
        elif not any(each["ran"] for each in results):
            self._sight.unseen.append(NO_LINES)

    async def failure(self, run: Run) -> None:
        for result in await self._replay([run], "failure", SECONDS):
            self._add_failure(run, result)

    async def turns(self, run: Run, places: list[Place]) -> list[Json]:
        """The stack at each line's last turn, and how many `times` it ran."""
        whole = [(str(self._project.root / file), line) for file, line in places]
        return [turn for each in await self._replay([run], "values", SECONDS, whole) for turn in each["turns"]]

    async def _replay(self, runs: list[Run], wanted: str, seconds: float, places: object = None) -> list[Json]:
        told = [
            {
                "argv": run.program.running(run.test),
                "cwd": str(run.program.cwd),
                "env": run.program.env | {"RUST_BACKTRACE": "0"},
                "failed": run.failed,
                "seconds": seconds if run.failed else PASSING_SECONDS,
                "printed": str(self._folder / f"{wanted}.{number}"),
                "places": places,
            }
            for number, run in enumerate(runs)
        ]
        (self._folder / "runs").write_text(json.dumps(told))
        results = await self._results(lldb("replay", f"{self._project.root}/", wanted), runs[0], "replayed", seconds)
        return [each | {"printed": run["printed"]} for each, run in zip(results, told, strict=False)]

    async def _results(self, argv: list[str], run: Run, name: str, seconds: float) -> list[Json]:
        (path := self._folder / name).write_text("")
        with suppress(Problem):  # what it had done by then still counts
            await capture(argv, cwd=self._folder, env=run.program.env | LLDB_ENV, seconds=seconds)
        return list(map(json.loads, path.read_text().splitlines()))

    def _add_failure(self, run: Run, result: Json) -> None:
        """A printed failure gets the run's values. An `Err` or a signal prints no place, and a pipe may cut it."""
        if not result["status"]:
            return
        failures, project = self._sight.failures, self._project
        found = [add_locals(failures, stack, project) for stack in result["stacks"]]
        if not (report := next(filter(None, reversed(found)), None)):
            printed = [each for each in failures if not run.test or each.get("thread") == run.test]
            if any(project.own(each["error"]["frames"]) for each in printed):
                return
            report = {"origin": "test" if run.test else "uncaught", "thread": run.test, "error": _error(result)}
            failures[:] = [*(each for each in failures if each not in printed), report]
        if origin := result.get("origin"):
            report["error"]["cause"] = {"message": PASSED_ON[origin["surely"]], "frames": origin["frames"]}


def _error(result: Json) -> Json:
    printed, reports = "\n".join(_start_of(Path(f"{result['printed']}.{each}")) for each in ("out", "err")), Reports()
    if not result["stacks"]:
        said = RETURNED.search(printed)
        words = {"type": "Err", "message": said[1]} if said else {"type": f"exit code {result['status']}"}
        return words | {"frames": []}
    reports.read(printed)
    errors = [each["error"] for each in reports.chosen(printed, failed=True)]
    if result["signal"] and not any(each["type"] == "stack overflow" for each in errors):
        errors = []
    return dict(errors[-1] if errors else {"type": result["signal"] or "panic"}, frames=result["stacks"][-1])


def _start_of(path: Path) -> str:
    with path.open(errors="replace") as file:
        return file.read(PRINTED_BYTES)
