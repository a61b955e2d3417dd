"""Runs a diagnosis: on the app, on a command, or on both when the command is the app's client."""

import asyncio
import importlib
import json
import re
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.edits import Originals
from reflexbox.sandbox import endings
from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes.commands import Failures
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.diagnosis import children, patience, serving
from reflexbox.sandbox.diagnosis.digests import blockers, fails, overdue, stuck
from reflexbox.sandbox.diagnosis.digests.returns import TOO_LATE
from reflexbox.sandbox.diagnosis.evidence import told
from reflexbox.sandbox.diagnosis.looks import databases, gocover, inspector, programs, turns
from reflexbox.sandbox.diagnosis.looks.attached import Lending
from reflexbox.sandbox.diagnosis.looks.replays import AGAIN, Replays
from reflexbox.sandbox.diagnosis.looks.standby import Standbys
from reflexbox.sandbox.diagnosis.looks.watch import Watch
from reflexbox.sandbox.diagnosis.project import JS, Project
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.environment import Environment
from reflexbox.sandbox.ports import Ports
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.services.manager import Services
from reflexbox.sandbox.shells import WAITING, Shell

KEPT = 10
VALUES = ("locals", "message", "request", "logged")
TRIALS = 1 / 30
"""The time for changes to the code, as a part of what the command may take."""
TESTS = re.compile(r"test|\b(jest|mocha|ava|tox)\b")
NO_TESTS = re.compile(r"(?m)\bno tests ran in |^Ran 0 tests |^No tests found")
BUILD_ERROR = re.compile(r"(?m)^(?:\S+\.go:\d+:\d+: .{0,160}|error(?:\[E\d+\])?: .{0,160}\n +--> .*)")
HELD = "The debugger paused the app, so the command was killed. debug_get_state shows where, with the values."
PAUSED = "The app, since the debugger paused a process of it meanwhile."
WAS_PAUSED = "The app, since the debugger has paused a process of it. debug_resume lets it go on."
BRIEF = "A Go program that ends within about a second, before Delve has it. Make it last, as with `-count=100`."


@dataclass(frozen=True)
class Question:
    symptom: str
    seconds: float
    project: Project
    env: dict[str, str]
    """The session's."""
    asked: tuple[str, ...] = ()
    """The paths of the requests that it is about."""


class Examiner:
    def __init__(
        self,
        folder: Path,
        root: Path,
        app: App,
        environment: Environment,
        probes: Probes,
        crashes: Crashes,
        failures: Failures,
        ports: Ports,
        services: Services,
        lending: Lending,
    ) -> None:
        self.originals: Originals = {}
        """As the orchestrator last told them."""
        self._services, self._lending = services, lending
        self._folder, self._root, self._app, self._environment = folder, root, app, environment
        self._probes, self._failures, self._ports = probes, failures, ports
        self._serving = serving.Serving(app, crashes, ports)
        self._watches: dict[str, Watch] = {}
        self._standbys = Standbys(probes)
        probes.listeners["sight"] = self._hear

    def _hear(self, _: object, message: Json) -> None:
        if watch := self._watches.get(message["tree"]):
            watch.probed.hear(message)

    @asynccontextmanager
    async def _watching(self, child: Child, question: Question, shell: Shell | None = None) -> AsyncIterator[Watch]:
        if child.mark in self._watches:
            raise Problem(Code.CONFLICT, "Another diagnosis of the app is under way. Ask again when it has ended.")
        if inspector.PORT not in self._ports.open:
            self._ports.inspector = inspector.PORT
        env, printed = self._environment(question.env), partial(_printed, shell) if shell else None
        watch = Watch(child, question.symptom, question.project, self._probes, env, printed, self._lending)
        self._watches[child.mark] = watch
        try:
            await watch.begin()
            yield watch
        finally:
            del self._watches[child.mark]
            watch.close()

    async def _end(self, watch: Watch, symptom: str) -> Sight:
        sight = await watch.end()
        if symptom == "stuck":
            await databases.look(self._services, sight)
        return sight

    async def _end_of_app(self, watch: Watch, question: Question) -> Sight:
        if self._app.status.state == "paused":  # and so its probes cannot answer
            return Sight(unseen=[PAUSED])
        return await self._end(watch, question.symptom)

    async def diagnose(self, question: Question, command: str | None, passing: str | None) -> Json:
        project, is_failing = question.project, question.symptom == "fails"
        before, began = self._app.status, time.time()
        with Replays(project) as replays, Replays(project) as others, self._standbys.expecting() as (asking, runners):
            first = replace(question, env=question.env | asking) if is_failing else question
            sight, ending = await (self._of_command(first, command, replays) if command else self._of_app(question))
            if passing:
                other, other_ending = await self._of_command(question, passing, others, passes=True)
                sight.runs += [run for run in other.runs if not run.get("failed")]
                sight.swallowed += [each | {"passing": 1} for each in other.swallowed]
                ending += "\n" + other_ending.replace("The command", "The passing one", 1)
            sight.asked = question.asked
            await asyncio.to_thread(_narrow, project, sight)
            if is_failing and not overdue.fits(sight, project):
                digest = await asyncio.to_thread(fails.digest, sight, project, runners, question.seconds * TRIALS)
                if command:
                    digest.notes += await self._add_values(question, command, sight, digest.suspects, replays)
            else:
                module = overdue if is_failing else importlib.import_module(f"{__package__}.digests.{question.symptom}")
                digest = await asyncio.to_thread(module.digest, sight, project)
        if question.symptom == "stuck" and sight.code == 0:
            digest.finding = f"The command did not hang. {digest.finding}"
        if is_failing and not sight.failures and sight.killed:
            digest.finding, ending = ending, ""  # the lines are then a poor guess
        if not sight.whole and (
            mishap := await self._serving.mishap(before, began, project, with_crash=not is_failing)
        ):
            digest.finding = " ".join([digest.finding, mishap] if is_failing else [mishap, digest.finding])
        digest.notes += filter(None, [ending])
        return told(question.symptom, digest, sight.unseen, question.project) | {"id": self._keep(sight)}

    async def _add_values(
        self, question: Question, command: str, sight: Sight, suspects: list[Json], replays: Replays
    ) -> list[str]:
        """Returns notes. Only tests are run again in Node: a script or a client may do what must be done once."""
        places, test = turns.wanted(suspects), fails.failing_test(sight)
        if not (test and (in_node := [place for place in places if place[0].endswith(JS)])):
            await replays.add_turns(sight, places)
            is_replayed = test and programs.COMMAND.search(command) and any(each["locals"] for each in suspects)
            notes = turns.add(suspects, sight.turns, question.project)
            return [AGAIN, *notes] if is_replayed else notes
        if sight.seconds > turns.MOST_SECONDS:
            return [TOO_LATE]
        env = self._probes.for_command(self._environment(question.env)) | turns.asking(test, in_node, question.project)
        again, _, _ = await self._measure(question, command, env)
        return turns.add(suspects, again.turns, question.project)

    async def _of_app(self, question: Question) -> tuple[Sight, str]:
        child, state = self._app.child, self._app.status.state
        if question.symptom == "fails" and not child and self._app.status.starts:
            return Sight(failures=await self._serving.crashes(0)), ""
        if state == "paused":
            raise Problem(Code.CONFLICT, "The debugger has paused the app. debug_resume lets it go on.")
        if not child:
            raise Problem(Code.CONFLICT, "The app is not running. Start it with start_process, or give a `command`.")
        async with self._watching(child, question) as watch:
            await child.wait(question.seconds)
            sight = await self._end_of_app(watch, question)
        await self._serving.add_crashes(sight, 0, question.project)
        if question.symptom == "fails":
            sight.runs.clear()  # with no command, nothing tells which of them failed
        return sight, ""

    async def _of_command(
        self, question: Question, command: str, replays: Replays, *, passes: bool = False
    ) -> tuple[Sight, str]:
        env = gocover.with_flags(self._probes.for_command(self._environment(question.env)), *gocover.FLAGS)
        if question.symptom == "stuck":  # or else most of Go's locals cannot be read
            env = gocover.with_flags(env, *programs.UNOPTIMISED)
        if question.symptom == "fails" and programs.COMMAND.search(command):
            sight, ending, output = await self._measure(question, command, programs.keeping(env, replays.folder))
            await replays.add_lines(sight, output, question.seconds, passes=passes)
            ending = ending.partition("\n")[0] if sight.failures else ending  # less its last lines
        elif question.symptom in ("stuck", "growing") and gocover.ONLY_RUNS.match(command):
            with tempfile.TemporaryDirectory() as folder:
                sight, ending, _ = await self._measure(question, command, gocover.covering(env, Path(folder)))
        else:
            sight, ending, _ = await self._measure(question, command, env)
        if question.symptom in ("slow", "growing") and gocover.ONLY_RUNS.match(command):
            sight.unseen += [] if sight.samples or sight.sites else [BRIEF]
        children.adopt(sight)
        sight.loaded = tuple({file for run in sight.runs for file in run["lines"]}) if sight.whole else ()
        # Where there are no tests to tell apart, the command as a whole fails or passes.
        tests = [run for run in sight.runs if run.get("test") and question.symptom == "fails"]
        sight.runs = tests or [run | {"failed": not passes} for run in sight.runs]
        return sight, ending

    async def _measure(self, question: Question, command: str, env: dict[str, str]) -> tuple[Sight, str, str]:
        """What was seen, how the command ended, and what it printed."""
        began, oom_kills = time.time(), endings.oom_kills()
        app = self._app.child if self._app.status.state == "running" else None
        ports = await self._serving.ports()
        earlier, clients = serving.clients(ports), set[object]()

        def is_held() -> bool:
            return bool(app) and self._app.status.state == "paused"

        def glance() -> bool:
            clients.update(serving.clients(ports))  # one that is reset will leave no trace
            return is_held()

        async with AsyncExitStack() as stack:
            beside = await stack.enter_async_context(self._watching(app, question)) if app else None
            shell = Shell(WAITING, self._root, env)
            stack.push_async_callback(shell.child.end_tree)
            reports = stack.enter_context(self._failures.of(shell.child.mark))
            watch = await stack.enter_async_context(self._watching(shell.child, question, shell))
            shell.feed(command.encode())
            is_stuck = question.symptom == "stuck"
            building = await patience.wait_for(shell.child, question.seconds, glance, spares_start=is_stuck)
            status, output = shell.child.status, _printed(shell)
            ports |= await self._serving.ports() if beside else set()
            looking = asyncio.ensure_future(self._end(watch, question.symptom))
            is_client = bool((clients | serving.clients(ports)) - earlier)
            if status is not None and ports and not is_client and _has_own(await looking, question.project):
                beside = None  # it will not count, and its report can take longer than the command did
            sight, served = await asyncio.gather(
                looking, self._end_of_app(beside, question) if beside else asyncio.sleep(0)
            )
            sight.whole = True
            reports.read(output)
            # A program that is said to fail may log its error and exit with 0. A test runner would not.
            failed = status != 0 or (question.symptom == "fails" and not TESTS.search(command))
            sight.failures += gocover.failures(output, self._root) + reports.chosen(output, failed=failed)
        if NO_TESTS.search(output) and not any(run.get("test") for run in sight.runs):
            sight.runs.clear()  # only the loading of files
        sight.unseen += [WAS_PAUSED] if not app and self._app.status.state == "paused" else []
        has_own = _has_own(sight, question.project) or stuck.elsewhere(sight) or sight.children
        if served and (is_client or not has_own or (not ports and self._took_a_job(command, served, question))):
            await self._serving.add_crashes(served, 0 if question.symptom == "stuck" else began, question.project)
            sight = serving.as_client(sight, served, question.project)
        sight.seconds, sight.code = sight.seconds - building, status
        if status is None and is_held():
            return sight, HELD, output
        if status is None:
            sight.killed = True
            advice = " If it hangs, `stuck` tells where." if question.symptom == "fails" else ""
            ending = f"The command was still running after {sight.seconds:.0f} s, and was killed.{advice}"
            last = _last_lines(output) if question.symptom == "stuck" else []
            return sight, "\n".join([f"{ending} It last printed:", *last]) if last else ending, output
        last = _last_lines(output) if status and not sight.failures else []
        last = ["It did not build:", *errors[:2]] if last and (errors := BUILD_ERROR.findall(output)) else last
        if status and sight.failures and question.symptom != "fails":
            last = [fails.failures(sight.failures, question.project).finding]
        return sight, "\n".join([f"The command {endings.describe(status, oom_kills)}.", *last]), output

    def _took_a_job(self, command: str, served: Sight, question: Question) -> bool:
        """An app with no port is a queue's worker, and a command reaches it through one of the session's services."""
        may_send = self._services.instances and not TESTS.search(command) and self._serving.is_connected()
        return bool(may_send) and _has_own(served, question.project)

    async def why_stuck(self, child: Child, question: Question, doomed: Shell | None, *, gave_up: bool) -> Json | None:
        """Of a command whose time is up, or a client that `gave_up`. If it is `doomed`, the look may end a process."""
        project = question.project
        is_client = self._app.status.state == "running" and (gave_up or await self._serving.is_called_by(child))
        async with self._watching(child, question, doomed) as watch:
            sight = await self._end(watch, "stuck")
        if is_client:
            with suppress(Problem):
                served, _ = await self._of_app(question)
                sight = serving.as_client(sight, served, project)
                sight.asked = question.asked
        await asyncio.to_thread(_narrow, project, sight)
        digest = await asyncio.to_thread(stuck.digest, sight, project)
        if is_client:
            digest.finding = f"In the app: {digest.finding}"
        has_news = is_client or digest.suspects or blockers.are_in(sight) or stuck.elsewhere(sight)
        return told("stuck", digest, sight.unseen, project) if has_news else None

    def _keep(self, sight: Sight) -> int | None:
        """The samples, less the values in them, which are not masked."""
        kept = sorted(int(path.stem) for path in self._folder.glob("*.json") if path.stem.isdecimal())
        number = max(kept, default=0) + 1
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self.samples(number).write_text(json.dumps(_without_values(asdict(sight))))
            for old in kept[: 1 - KEPT]:
                self.samples(old).unlink()
            return number
        return None

    def samples(self, number: int) -> Path:
        return self._folder / f"{number}.json"


def _narrow(project: Project, sight: Sight) -> None:
    """A script or another app of the project's is no cause, though its names are alike."""
    if sight.modules and not sight.lacks_a_process:
        ran = (file for run in sight.runs for file in run["lines"])
        project.narrow([*(each["file"] for each in sight.modules), *ran])


def _printed(shell: Shell) -> str:
    return f"{shell.stdout.text()}\n{shell.stderr.text()}"


def _has_own(sight: Sight, project: Project) -> bool:
    items = (*sight.waiters, *sight.samples, *sight.sites, *(each["error"] for each in sight.failures))
    files = (file for run in sight.runs for file in run["lines"])
    return any(project.own(each.get("frames") or []) for each in items) or any(map(project.name, files))


def _last_lines(output: str) -> list[str]:
    return [line[:160] for line in output.splitlines() if line.strip()][-2:]


def _without_values(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_values(item) for key, item in value.items() if key not in VALUES}
    return list(map(_without_values, value)) if isinstance(value, list) else value
