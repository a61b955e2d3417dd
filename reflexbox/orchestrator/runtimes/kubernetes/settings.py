from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from reflexbox.images.publishing import Registry
from reflexbox.sections import Section


def _labels(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [pair.split("=") for pair in value.split(",") if pair.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write labels as name=value, with commas between them")
    return {name.strip(): wanted.strip() for name, wanted in pairs}


class KubernetesSettings(Section):
    """Sandboxes on Kubernetes."""

    kubernetes_registry: Registry | None = None
    """Where `reflexbox images push` puts the images, and nodes pull them from: `registry.example.com/team`."""
    kubernetes_pull_secret: str | None = None
    """The image pull secret for that registry."""
    kubernetes_context: str | None = None
    """The context in `KUBECONFIG`. By default the current one, or in a pod its service account."""
    kubernetes_namespace: str | None = Field(None, pattern=r"^[a-z0-9-]{1,63}$")
    """The namespace of the sandboxes. By default that of the context, or of the server's own pod."""
    kubernetes_runtime_class: str | None = None
    """The `runtimeClassName` of sandboxes, such as `gvisor`."""
    kubernetes_node_selector: Annotated[dict[str, str], NoDecode, BeforeValidator(_labels)] = {}
    """Labels that a sandbox's node must have: `pool=sandboxes,zone=a`. Taints that equal them are tolerated."""
    kubernetes_storage_class: str | None = None
    """The storage class of the sandboxes' volumes. By default the cluster's."""
    kubernetes_memory_request_mb: int = Field(256, ge=1)
    """The memory that the scheduler sets aside for a sandbox."""
    kubernetes_cpu_request: float = Field(0.05, ge=0.001)
    """The CPU that the scheduler sets aside for a sandbox."""
    kubernetes_start_seconds: float = Field(300, gt=0)
    """How long a sandbox may wait for a node, its volume and its image."""
