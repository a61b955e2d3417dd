"""Sandboxes on Kubernetes. The client is an optional extra and slow to import, so it is loaded only when wanted."""

from importlib.util import find_spec

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.runtimes.base import Runtime
from reflexbox.orchestrator.runtimes.kubernetes.objects import Objects
from reflexbox.orchestrator.runtimes.kubernetes.settings import KubernetesSettings
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.settings import Settings


def is_wanted(settings: Settings) -> bool:
    """A kubeconfig alone is no sign: it may well lead to someone's production cluster."""
    return settings.runtime == "kubernetes" or bool(KubernetesSettings.load().model_fields_set)


def require_client() -> None:
    if not find_spec("kubernetes"):
        raise Problem(Code.UNAVAILABLE, "The kubernetes runtime needs its client: pip install 'reflexbox[kubernetes]'")


def load(limits: ServerSettings, install: str) -> Runtime:
    require_client()
    from reflexbox.orchestrator.runtimes.kubernetes.runtime import KubernetesRuntime

    return KubernetesRuntime(Objects(limits, KubernetesSettings.load(), install))
