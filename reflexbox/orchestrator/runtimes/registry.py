"""The runtimes that this server offers."""

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Placement
from reflexbox.orchestrator.runtimes.base import Runtime
from reflexbox.orchestrator.runtimes.docker import DockerRuntime
from reflexbox.orchestrator.runtimes.local import LocalRuntime
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.settings import RuntimeName, data_dir


class Runtimes:
    def __init__(self, settings: ServerSettings, install: str) -> None:
        self.offered: dict[RuntimeName, Runtime] = {"docker": DockerRuntime(settings, install)}
        if is_loopback(settings.host) and not settings.public_url:
            self.offered["local"] = LocalRuntime(data_dir() / "sandboxes" / install)
        self.attached = LocalRuntime(data_dir() / "attached" / install, "attached")
        """Its supervisors run nothing, so a shared server has it too."""

    def __getitem__(self, name: Placement) -> Runtime:
        if name == "attached":
            return self.attached
        if name not in self.offered:
            raise Problem(Code.DENIED, f"The {name} runtime is off on a shared server. Use --runtime docker.")
        return self.offered[name]
