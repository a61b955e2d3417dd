"""The runtimes that this server offers."""

import os

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Placement
from reflexbox.orchestrator.runtimes import kubernetes
from reflexbox.orchestrator.runtimes.base import Runtime
from reflexbox.orchestrator.runtimes.docker import DockerRuntime
from reflexbox.orchestrator.runtimes.local import LocalRuntime
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.settings import RuntimeName, data_dir


class Runtimes:
    def __init__(self, settings: ServerSettings, install: str) -> None:
        self.offered: dict[RuntimeName, Runtime] = {}
        if not (settings.runtime == "kubernetes" and "KUBERNETES_SERVICE_HOST" in os.environ):  # a pod has no Docker
            self.offered["docker"] = DockerRuntime(settings, install)
        if kubernetes.is_wanted(settings):
            self.offered["kubernetes"] = kubernetes.load(settings, install)
        if is_loopback(settings.host) and not (settings.public_url or settings.allowed_hosts):
            self.offered["local"] = LocalRuntime(data_dir() / "sandboxes" / install)
        self.attached = LocalRuntime(data_dir() / "attached" / install, "attached")
        """Its supervisors run nothing, so a shared server has it too."""

    def __getitem__(self, name: Placement) -> Runtime:
        if name == "attached":
            return self.attached
        if name in self.offered:
            return self.offered[name]
        if name == "kubernetes":
            advice = "Set REFLEXBOX_KUBERNETES_REGISTRY, and restart it (`reflexbox server stop`)."
            raise Problem(Code.DENIED, f"The server was started without Kubernetes. {advice}")
        advice = f"Use --runtime {next(iter(self.offered))}."
        raise Problem(Code.DENIED, f"The {name} runtime is off on a shared server. {advice}")

    async def close(self) -> None:
        for runtime in self.offered.values():
            await runtime.close()
