"""What the cluster reports, in words that say what to do."""

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.images.publishing import push_command
from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL
from reflexbox.orchestrator.runtimes.kubernetes.objects import Json

DELETED = "The sandbox's pod was deleted."
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName")


def sentence(text: str) -> str:
    """Some of it comes from the sandbox, so it is cut to one line."""
    return " ".join(text.split())[:600].rstrip(". ") + "."


def refusal(status: int, message: str) -> Problem:
    """For an answer of the API server."""
    if "exceeded quota" in message:
        quota = sentence(message.partition("exceeded quota: ")[2])
        advice = "Stop a session to free its pod, remove one to free its volume, or have the quota raised."
        return Problem(Code.UNAVAILABLE, f"The namespace's quota is used up: {quota} {advice}")
    if status == 401:
        return Problem(Code.UNAVAILABLE, "The cluster does not accept the server's credentials. Check KUBECONFIG.")
    return Problem(Code.UNAVAILABLE, f"The cluster refused: {sentence(message)} Try `reflexbox doctor`.")


def foreign(theirs: str, ours: str) -> Problem:
    return Problem(
        Code.CONFLICT,
        "The session's volume belongs to another install, as after a restore. If that one is gone for good, run "
        f"`kubectl label pvc,pod --selector {INSTALL_LABEL}={theirs} {INSTALL_LABEL}={ours} --overwrite`.",
    )


def is_leaving(thing: Json) -> bool:
    return "deletionTimestamp" in thing["metadata"]


def has_ended(pod: Json) -> bool:
    """The phase follows the container a moment later, and brings the reason. An added sidecar would hold it back."""
    beside_others = len(pod["spec"]["containers"]) > 1 and bool(_state(pod, "terminated"))
    return pod["status"]["phase"] in ("Succeeded", "Failed") or beside_others


def runs(pod: Json) -> bool:
    return bool(_state(pod, "running")) and not (has_ended(pod) or is_leaving(pod))


def evicted(reason: str) -> str:
    return f"The cluster evicted the sandbox's pod: {sentence(reason)}"


def ending(pod: Json) -> str | None:
    """Why a pod is over, or soon will be."""
    status, disruption = pod["status"], _condition(pod, "DisruptionTarget", "True")
    if status.get("reason") == "Evicted" or disruption:
        return evicted(status.get("message") or disruption.get("message", ""))
    if is_leaving(pod):
        return DELETED
    if not has_ended(pod):
        return None
    end = _state(pod, "terminated")
    if end.get("reason") == "OOMKilled":
        return "The sandbox's pod was killed: out of memory (the limit is REFLEXBOX_MEMORY_MB)."
    said = end.get("message", "")[-500:] or status.get("message") or f"exit code {end.get('exitCode')}"
    return f"The sandbox's pod ended: {sentence(said)}"


def delay(pod: Json) -> str | None:
    """What a pod that is not yet running waits for, when that is more than the usual."""
    unscheduled = _condition(pod, "PodScheduled", "False").get("message", "").partition(" preemption:")[0]
    if "unbound immediate PersistentVolumeClaims" in unscheduled:
        return "The sandbox has no volume yet."
    return f"No node can take the sandbox: {sentence(unscheduled)}" if unscheduled else None


def missing_image(pod: Json, toolchain: Toolchain, registry: str | None) -> Problem | None:
    waiting = _state(pod, "waiting")
    reason = waiting.get("message", "")
    if waiting.get("reason") not in _NO_IMAGE or "QPS exceeded" in reason:  # a busy node tries again by itself
        return None
    image = pod["spec"]["containers"][0]["image"]
    # containerd wraps the cause in several steps, each of which repeats the name.
    reason = reason.rpartition(f'"{image}": ')[2].removeprefix(f"{image}: ")
    return Problem(
        Code.UNAVAILABLE,
        f"The cluster cannot pull {image}. With this release of Reflexbox, on a "
        f"machine with Docker, run `{push_command(toolchain, registry)}`. If it is there already, check "
        f"REFLEXBOX_KUBERNETES_{'PULL_SECRET' if registry else 'REGISTRY'}. "
        f"The node said: {sentence(reason)}",
    )


def _state(pod: Json, name: str) -> Json:
    """An admission hook may have added containers."""
    states = {found["name"]: found["state"] for found in pod["status"].get("containerStatuses", ())}
    return dict(states.get("sandbox", {}).get(name, {}))


def _condition(pod: Json, kind: str, status: str) -> Json:
    conditions = pod["status"].get("conditions", ())
    return next(({"message": ""} | c for c in conditions if (c["type"], c["status"]) == (kind, status)), {})
