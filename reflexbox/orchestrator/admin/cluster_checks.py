"""What `reflexbox doctor` asks of a cluster. It connects only to listeners in pods of its own."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.runtimes.kubernetes.cluster import Cluster
from reflexbox.orchestrator.runtimes.kubernetes.objects import PREFIX, SANDBOX, Objects
from reflexbox.orchestrator.runtimes.kubernetes.runtime import CLAIMS, PODS, KubernetesRuntime
from reflexbox.orchestrator.runtimes.kubernetes.settings import KubernetesSettings
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.fleet import is_passing, passing_id
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.wire.addresses import Address
from reflexbox.wire.peer import refuse

NEEDS = {
    PODS: ("get", "create", "delete"),
    "pods/exec": ("get", "create"),
    CLAIMS: ("get", "list", "create", "delete"),
    "events": ("list",),
}
PORT = 8099


class Finding(NamedTuple):
    good: bool | None
    """None when it could not be told."""
    subject: str
    text: str


class Pod(NamedTuple):
    supervisor: Supervisor
    address: str

    async def succeeds(self, command: str) -> bool:
        result = await self.supervisor.ask(calls.shell_run(command=command, cwd=".", env={}, wait=20))
        return result.exit_code == 0

    async def reaches(self, other: "Pod") -> bool:
        target = f"TCP:{Address(other.address, PORT)},connect-timeout=3"
        return await self.succeeds(f"socat -u /dev/null {shlex.quote(target)}")


async def examine(limits: ServerSettings, settings: KubernetesSettings) -> AsyncIterator[Finding]:
    fenced, free = (KubernetesRuntime(Objects(limits, settings, "doctor", part)) for part in (SANDBOX, "probe"))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(fenced.close)
        stack.push_async_callback(free.close)
        cluster = await fenced.cluster()
        version = (await cluster.request("GET", "/version") or {}).get("gitVersion")
        yield Finding(True, "Cluster", f"Kubernetes {version} at {cluster.host}, namespace {cluster.namespace}")

        wanted = [(verb, kind) for kind, verbs in NEEDS.items() for verb in verbs]
        if lacking := [f"{verb} {kind}" for verb, kind in wanted if not await _may(cluster, verb, kind)]:
            yield Finding(False, "Access", f"May not {', '.join(lacking)}. Apply deploy/kubernetes/access.yaml.")
            return
        yield Finding(True, "Access", "Has every permission that sandboxes need.")

        for left in await fenced.sandboxes():  # by a doctor that was killed
            if not is_passing(left):
                await fenced.destroy(left)
        seconds = settings.kubernetes_start_seconds * 3 + 120
        sandbox = await stack.enter_async_context(_probe(fenced, seconds))
        yield Finding(True, "Sandbox", "One started from the base image, on a volume of its own.")

        one, other = [await stack.enter_async_context(_probe(free, seconds)) for _ in range(2)]
        yield judge(*await asyncio.gather(one.reaches(other), sandbox.reaches(other), one.reaches(sandbox)))


def judge(control: bool, outward: bool, inward: bool) -> Finding:
    """`control` is whether two pods that no policy of ours selects could connect."""
    if outward or inward:
        ways = " and ".join(
            way for way, is_open in [("reach other pods", outward), ("be reached by them", inward)] if is_open
        )
        advice = "Apply deploy/kubernetes/network.yaml, and use a network plugin that enforces policy."
        return Finding(False, "Network", f"Policy is not enforced: a sandbox can {ways}. {advice}")
    if not control:
        return Finding(None, "Network", "A sandbox was cut off, but so were two other pods, so the cause is unknown.")
    return Finding(True, "Network", "Policy is enforced: a sandbox is cut off both ways, where other pods connect.")


async def _may(cluster: Cluster, verb: str, kind: str) -> bool:
    resource, _, part = kind.partition("/")
    asked = {"namespace": cluster.namespace, "verb": verb, "resource": resource, "subresource": part}
    path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    review = await cluster.request("POST", path, {"spec": {"resourceAttributes": asked}})
    return bool(review and review["status"]["allowed"])


@asynccontextmanager
async def _probe(runtime: KubernetesRuntime, seconds: float) -> AsyncIterator[Pod]:
    """A sandbox that is listening."""
    sandbox = passing_id(seconds)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(runtime.destroy, sandbox)
        await runtime.start(sandbox, Toolchain(), lambda _: None)
        supervisor = Supervisor(await runtime.connect(sandbox), refuse)
        stack.push_async_callback(supervisor.close)
        pod = await (await runtime.cluster()).get(PODS, PREFIX + sandbox)
        if not (pod and (address := pod["status"].get("podIP"))):
            raise Problem(Code.UNAVAILABLE, "The probe's pod has no address.")
        probe = Pod(supervisor, address)
        listen = f"TCP{6 if ':' in address else 4}-LISTEN:{PORT},fork"
        await probe.succeeds(f"socat -u {listen} /dev/null >/dev/null 2>&1 & sleep 0.5")
        if not await probe.reaches(probe):
            raise Problem(Code.UNAVAILABLE, "The probe could not listen in its pod.")
        yield probe
