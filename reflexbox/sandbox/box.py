"""All that the supervisor owns. It lives on the sandbox's volume, so it outlives any connection."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reflexbox.sandbox import sdk
from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes.commands import Failures
from reflexbox.sandbox.crashes.pools import Pools
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.disk import Disk
from reflexbox.sandbox.environment import Environment
from reflexbox.sandbox.held import Held
from reflexbox.sandbox.inside.processes import Processes
from reflexbox.sandbox.inside.store import Inside
from reflexbox.sandbox.journal import Journal
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.meter import Meter
from reflexbox.sandbox.network import Network
from reflexbox.sandbox.news import News
from reflexbox.sandbox.ports import Ports
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.processes import LOCAL_MARK
from reflexbox.sandbox.runner import Runner
from reflexbox.sandbox.shells import Shells
from reflexbox.sandbox.sources import Sources
from reflexbox.sandbox.whereabouts import Whereabouts
from reflexbox.sandbox.workspace import Workspace
from reflexbox.wire.peer import Peer

if TYPE_CHECKING:
    from reflexbox.sandbox.debug.debugger import Debugger
    from reflexbox.sandbox.dependencies.extensions import Extensions
    from reflexbox.sandbox.diagnosis.examiner import Examiner
    from reflexbox.sandbox.services.data import Data
    from reflexbox.sandbox.services.manager import Services


class Box:
    """Hands each part the others that it needs. Only the calls see this whole."""

    def __init__(self, folder: Path, probe_address: Path) -> None:
        self.state, self.home = folder / "state", folder / "home"
        self.state.mkdir(parents=True, exist_ok=True)
        self.workspace = workspace = Workspace(folder / "workspace")
        workspace.open()
        self.whereabouts = Whereabouts(workspace.root, self.state / "moved.json")
        self.held = Held(self.state / "held")
        sdk.place(folder)
        self.orchestrator: Peer | None = None
        self.patience: float | None = None
        """While this is a spare: how long it outlives the stream of the server that made it."""
        self.news = news = News()
        """Announced whenever the log or the app's state changes."""
        self.journal = journal = Journal(self.state / "events.jsonl")
        self.log = log = Log(self.state / "log", news)
        self.probes = probes = Probes(probe_address)
        self.app = app = App(self.state / "app.json", journal, news)
        self.crashes = crashes = Crashes(self.state / "crashes", workspace, app, log, journal, probes)
        self.failures = Failures(probes)
        Pools(probes)
        processes = Processes(lambda: self.orchestrator, app, news, probes)
        self.inside = inside = Inside(processes, app, crashes, log, journal, probes)
        self.installed = installed = Installed(folder / "deps", workspace)
        self.sources = Sources(workspace, installed)
        self.disk = Disk(folder, log)
        self.network = Network(lambda: self.orchestrator, app, log)
        self.environment = env = Environment(self.state / "variables.json", self.home, self.network, installed)
        self.ports = ports = Ports(app, news, journal)
        self.runner = Runner(
            app, workspace, installed, env, probes, crashes, inside, ports, log, news, lambda: self.debugger
        )
        self.meter = Meter(app, news)
        self.shells = Shells()

    @cached_property
    def examiner(self) -> "Examiner":
        from reflexbox.sandbox.diagnosis.examiner import Examiner

        parts = self.app, self.environment, self.probes, self.crashes, self.failures, self.ports, self.services
        return Examiner(self.state / "diagnoses", self.workspace.root, *parts, lambda pid: self.debugger.lending(pid))

    @cached_property
    def extensions(self) -> "Extensions":
        from reflexbox.sandbox.dependencies.extensions import Extensions

        return Extensions(self.workspace.root, self.installed)

    @cached_property
    def services(self) -> "Services":
        from reflexbox.sandbox.services.manager import Services

        folder, run = self.state.with_name("data"), self.state / "services"
        return Services(folder, run, self.workspace, self.environment, self.ports, self.log)

    @cached_property
    def data(self) -> "Data":
        from reflexbox.sandbox.services.data import Data

        scratch = {} if LOCAL_MARK in os.environ else {"$TMP": Path("/tmp")}  # on the local runtime it is the user's
        return Data(self.state.with_name("data"), self.workspace, self.installed, {"$HOME": self.home} | scratch)

    @cached_property
    def debugger(self) -> "Debugger":
        from reflexbox.sandbox.debug.breakpoints import Breakpoints
        from reflexbox.sandbox.debug.debugger import Debugger  # most sessions never need it

        saved = Breakpoints(self.workspace, self.sources, self.state / "breakpoints.json")
        return Debugger(saved, self.workspace, self.app, self.crashes, self.ports, self.log, self.journal, self.news)
