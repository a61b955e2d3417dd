"""The runtimes that this server offers."""

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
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

    def __getitem__(self, name: RuntimeName) -> Runtime:
        if name not in self.offered:
            raise Problem(Code.DENIED, f"The {name} runtime is off on a shared server. Use --runtime docker.")
        return self.offered[name]
