"""What a sandbox is to the cluster: one volume claim, and a pod on it while it runs."""

from typing import Any

from reflexbox.images.catalog import Toolchain
from reflexbox.images.publishing import published_name
from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL, SUPERVISOR
from reflexbox.orchestrator.runtimes.kubernetes.settings import KubernetesSettings
from reflexbox.orchestrator.settings import ServerSettings

Json = dict[str, Any]

PREFIX = "reflexbox-"
COMPONENT_LABEL = "app.kubernetes.io/component"
SANDBOX = "sandbox"
"""The component that the deny-all policy in deploy/kubernetes selects."""
USER = 1000
GRACE_SECONDS = 10


def owner(thing: Json) -> str:
    return str(thing["metadata"].get("labels", {}).get(INSTALL_LABEL))


class Objects:
    def __init__(
        self, limits: ServerSettings, settings: KubernetesSettings, install: str, component: str = SANDBOX
    ) -> None:
        self.settings = settings
        self.install = install
        self._limits = limits
        self._labels = {INSTALL_LABEL: install, "app.kubernetes.io/name": "reflexbox", COMPONENT_LABEL: component}

    def claim(self, sandbox: str) -> Json:
        # The supervisor enforces the disk limit, and needs room beyond it to say so.
        megabytes = (self._limits.disk_mb + self._limits.max_log_mb) * 21 // 20
        spec = {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": self.settings.kubernetes_storage_class,
            "resources": {"requests": {"storage": f"{megabytes}Mi"}},
        }
        return self._object("PersistentVolumeClaim", sandbox, spec)

    def pod(self, sandbox: str, toolchain: Toolchain) -> Json:
        settings = self.settings
        nodes, secret = settings.kubernetes_node_selector, settings.kubernetes_pull_secret
        spec = {
            "containers": [self._container(toolchain)],
            "volumes": [
                {"name": "sandbox", "persistentVolumeClaim": {"claimName": PREFIX + sandbox}},
                {"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": f"{self._limits.memory_mb // 2}Mi"}},
            ],
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": GRACE_SECONDS,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            # A look-up then fails at once, where the network policy would let it time out.
            "dnsPolicy": "None",
            "dnsConfig": {"nameservers": ["127.0.0.1"]},
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",  # else each start would change the files' modes
                "seccompProfile": {"type": "RuntimeDefault"},
                "sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}],  # as under Docker
            },
            "runtimeClassName": settings.kubernetes_runtime_class,
            "nodeSelector": nodes,
            "tolerations": [{"key": name, "value": value} for name, value in nodes.items()],
            "imagePullSecrets": [{"name": secret}] if secret else [],
        }
        return self._object("Pod", sandbox, spec)

    def _container(self, toolchain: Toolchain) -> Json:
        limits, settings = self._limits, self.settings
        return {
            "name": "sandbox",
            "image": published_name(toolchain, settings.kubernetes_registry),
            # Our own tags never change their meaning; the name of a user's image can.
            "imagePullPolicy": "Always" if toolchain.image else "IfNotPresent",
            "command": SUPERVISOR,
            "lifecycle": {"preStop": {"exec": {"command": ["kill", "-USR1", "1"]}}},  # it ignores SIGTERM
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": [{"name": "sandbox", "mountPath": "/sandbox"}, {"name": "tmp", "mountPath": "/tmp"}],
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
            "resources": {
                "requests": {
                    "memory": f"{min(settings.kubernetes_memory_request_mb, limits.memory_mb)}Mi",
                    "cpu": f"{min(settings.kubernetes_cpu_request, limits.cpus):.3f}",
                },
                # All that it can put on the node's own disk is the container's log.
                "limits": {"memory": f"{limits.memory_mb}Mi", "cpu": f"{limits.cpus:.3f}", "ephemeral-storage": "8Mi"},
            },
        }

    def _object(self, kind: str, sandbox: str, spec: Json) -> Json:
        metadata = {"name": PREFIX + sandbox, "labels": self._labels}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}
