"""One service's server: created, started, watched, and held still while its files are copied."""

import asyncio
import json
import os
import signal
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from string import Template
from typing import Literal

from reflexbox.errors import Code, Problem
from reflexbox.images.services import Server
from reflexbox.plan import leads
from reflexbox.plan.model import Lead, Service
from reflexbox.sandbox import endings
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.shells import Ends
from reflexbox.sandbox.workspace import Workspace

START_SECONDS, SCRIPT_SECONDS, LOAD_SECONDS = 120, 60, 3600
LOG_BYTES = 2 << 20
MOST_DEATHS, WITHIN_SECONDS = 5, 60
"""A server that dies this often is left down until the app next starts."""
CREATE = 'mkdir -p -m 700 "$DATA.new" && tar -xf "$PREFIX/created.tar" -C "$DATA.new" && mv "$DATA.new" "$DATA"'
INITIALISE = 'text=$(tr -d "\\r" <"$SCRIPT"); bash <(echo "${text//\\/docker-entrypoint-initdb.d/"${SCRIPT%/*}"}")'
"""A script may name the files beside it by their place in the container."""


class Instance:
    def __init__(self, service: Service, data: Path, run: Path, workspace: Workspace, log: Log) -> None:
        self.service, self.server = service, Server.named(service.value)
        self.kind, self.port = self.server.kind, int(self.server.entry["port"])
        self.accounts = leads.accounts(service.leads, self.kind)
        self.state: Literal["starting", "ready", "failed", "stopped"] = "stopped"
        self.restarts = 0
        self._data, self._run = data / f"{self.kind}-{self.server.version}", run / self.kind
        self._made = self._data.with_suffix(".accounts")
        self._workspace, self._log = workspace, log
        self._child: Child | None = None
        self._watching: asyncio.Task[None] | None = None
        self._still = asyncio.Lock()

    @property
    def shell(self) -> dict[str, str]:
        values = self._environment(self.accounts[0])
        found = {name: Template(text).substitute(values) for name, text in self.server.entry.get("shell", {}).items()}
        return {name: value for name, value in found.items() if value}

    def log_end(self, lines: int) -> str:
        with suppress(OSError):
            return "\n".join((self._run / "log").read_text(errors="replace").splitlines()[-lines:])
        return ""

    async def create(self) -> None:
        self._run.mkdir(parents=True, exist_ok=True)
        if not self._data.exists():
            self._made.unlink(missing_ok=True)
            await self._bash(CREATE, Ends(), START_SECONDS, self._environment())

    async def start(self) -> None:
        """Raises with the server's own words. After an init script's failure it is up all the same."""
        scripts, first = [] if self._made.exists() else self.service.init, self.accounts[0]
        # The scripts may make the other users and databases themselves.
        early = [
            each for each in self.accounts if each.database == first.database and each.role in (first.role, "root")
        ]
        await self.stop()
        await self._serve(early if scripts else self.accounts)
        self._watching = asyncio.create_task(self._watch())
        try:
            for name in scripts:
                await self._initialise(name)
        finally:
            if scripts:
                await self._make_accounts(self.accounts)

    async def stop(self) -> None:
        """At once: every service comes up from what a kill leaves."""
        if self._watching:
            self._watching.cancel()
        if self._child:
            await self._child.end_tree()
        self._child, self.state = None, "stopped"

    @asynccontextmanager
    async def held_still(self) -> AsyncIterator[None]:
        """Its clients only wait. If it has died, so does its next start, which would change its files."""
        import psutil

        def is_moving(process: psutil.Process) -> bool:
            with suppress(psutil.Error):
                threads = (psutil.Process(each.id).status() for each in process.threads())
                return not {*threads} <= {psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_TRACING_STOP}
            return False

        async with self._still:
            child = self._child
            try:
                while child and child.signal_tree(signal.SIGSTOP) and any(map(is_moving, child.tree())):
                    await asyncio.sleep(0.002)
                yield
            finally:
                if child:
                    child.signal_tree(signal.SIGCONT)

    async def expect_ready(self, seconds: float) -> None:
        """Waits for one that is starting, as after a crash."""
        deadline = time.monotonic() + seconds
        while self.state == "starting" and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        if self.state != "ready":
            raise Problem(Code.UNAVAILABLE, f"{self.kind} is {self.state}:\n{self.log_end(8)}")

    async def run(self, script: str, seconds: float = SCRIPT_SECONDS, account: Lead | None = None, **env: str) -> Ends:
        """What one of the catalogue's scripts prints. Its failure is raised, with its words."""
        output = Ends(2**20)
        if self.server.entry[script]:
            await self._bash(self.server.script(script), output, seconds, self._environment(account) | env)
        return output

    async def load(self, dump: Path) -> None:
        await self.run("load", LOAD_SECONDS, FILE=str(dump))

    async def _bash(self, script: str, output: Ends, seconds: float, env: dict[str, str]) -> None:
        errors = Ends()
        child = Child(["bash", "-c", script], cwd=self._run, env=env, stdout=output.add, stderr=errors.add)
        try:
            status = await child.wait(seconds)
        finally:
            if child.status is None:
                await child.end_tree()
        if status is None:
            raise Problem(Code.TIMEOUT, f"{self.kind} took over {seconds:g} s.")
        if status:
            raise Problem(Code.INVALID, f"{self.kind}: {(errors.text() or output.text()).strip()[-1500:]}")

    def _environment(self, account: Lead | None = None) -> dict[str, str]:
        account, prefix = account or self.accounts[0], self.server.prefix
        places = {"PREFIX": prefix, "DATA": str(self._data), "RUN": str(self._run), "TMPDIR": str(self._run)}
        who = {"ROLE": account.role, "PASSWORD": account.password, "DATABASE": account.database}
        usual = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "LANG": "C.UTF-8", "HOME": str(self._run)}
        return places | who | usual | {"KIND": self.kind, "PORT": str(self.port)}

    async def _serve(self, accounts: list[Lead]) -> None:
        self.state = "starting"
        try:
            await self.create()
            argv, oom_kills = ["bash", "-c", self.server.script("serve")], endings.oom_kills()
            async with self._still:
                self._child = Child(argv, cwd=self._run, env=self._environment(), stdout=self._keep, stderr=self._keep)
            deadline = time.monotonic() + START_SECONDS
            while not await self._answers():
                if (status := await self._child.wait(0.01)) is not None or time.monotonic() > deadline:
                    ending = "did not answer" if status is None else endings.describe(status, oom_kills)
                    raise Problem(Code.UNAVAILABLE, f"{self.kind} {ending}:\n{self.log_end(8)}")
            await self._make_accounts(accounts)
        except BaseException:
            self.state = "failed"
            if self._child:
                self._child.signal_tree(signal.SIGKILL)
            raise
        self.state = "ready"

    async def _answers(self) -> bool:
        with suppress(OSError, Problem):
            (await asyncio.open_connection("127.0.0.1", self.port))[1].close()
            await self.run("ready")
            return True
        return False

    async def _make_accounts(self, accounts: list[Lead]) -> None:
        made = self._made.read_text().splitlines() if self._made.exists() else []
        wanted = {json.dumps(astuple(account)): account for account in accounts}
        for line, account in wanted.items():
            if line not in made or self.server.entry.get("forgets_accounts"):
                await self.run("account", account=account)
        if made != list(wanted):
            self._made.write_text("\n".join(wanted))

    async def _initialise(self, name: str) -> None:
        """As the official images do."""
        path = self._workspace.resolve(name)
        try:
            if name.endswith(".sh"):
                env = self._environment() | self.shell | self.service.env | {"SCRIPT": str(path)}
                for variable, part in zip(self.server.entry["accounts"][0], astuple(self.accounts[0])[2:], strict=True):
                    env.setdefault(variable.partition("=")[0].partition("|")[0] or "_", part)
                await self._bash(INITIALISE, Ends(), LOAD_SECONDS, env)
            elif name.endswith((".sql", ".sql.gz")):
                await self.load(path)
            else:
                self._log.note(f"{name} is not run: only .sql, .sql.gz and .sh files are", "error")
        except Problem as problem:
            raise Problem(problem.code, f"{name} failed. {problem.message}") from None

    async def _watch(self) -> None:
        deaths = deque([-float("inf")], maxlen=MOST_DEATHS)
        while child := self._child:
            oom_kills = endings.oom_kills()
            ending = endings.describe(await child.wait() or 0, oom_kills)
            self.state = "starting"
            await child.end_tree()
            deaths.append(time.monotonic())
            if deaths[-1] - deaths[0] < WITHIN_SECONDS:
                self.state = "failed"
                self._log.note(f"{self.kind} keeps dying, so it is down until a restart:\n{self.log_end(8)}", "error")
                return
            self._log.note(f"{self.kind} {ending}, and is started again", "error")
            self.restarts += 1
            await asyncio.sleep(0.2)
            with suppress(Problem, OSError):  # which counts as one more death
                await self._serve(self.accounts)

    def _keep(self, data: bytes) -> None:
        with suppress(OSError), (path := self._run / "log").open("ab") as file:
            file.write(data)
            if file.tell() > LOG_BYTES:
                path.write_bytes(path.read_bytes()[-LOG_BYTES // 2 :])
