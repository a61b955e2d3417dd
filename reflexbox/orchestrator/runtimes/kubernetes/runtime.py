"""Sandboxes as restricted pods. A stopped sandbox is only its volume claim."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.runtimes.base import RELAY, Progress, Stream
from reflexbox.orchestrator.runtimes.kubernetes import troubles
from reflexbox.orchestrator.runtimes.kubernetes.cluster import Cluster
from reflexbox.orchestrator.runtimes.kubernetes.objects import GRACE_SECONDS, PREFIX, Json, Objects

PODS, CLAIMS = "pods", "persistentvolumeclaims"
QUIET_SECONDS = 3
"""Any start waits a moment for its volume and its node, which is no news."""
STUCK = "The sandbox's last pod or volume is still being deleted. Its node may be down."


async def _glances(seconds: float) -> AsyncIterator[float]:
    """The time that has passed, often at first and then less so, until it is up."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        yield waited
        await asyncio.sleep(min(0.05 + waited / 20, 2))


class KubernetesRuntime:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._settings = objects.settings
        self._cluster: Cluster | None = None
        self._opening = asyncio.Lock()
        self._endings: dict[str, str] = {}
        """Why a pod went, kept from when its stream broke: the pod itself may be gone before the next start."""

    async def cluster(self) -> Cluster:
        async with self._opening:
            self._cluster = self._cluster or await Cluster.open(self._settings)
            return self._cluster

    async def close(self) -> None:
        if self._cluster:
            await self._cluster.close()

    async def start(self, sandbox: str, toolchain: Toolchain, progress: Progress) -> str | None:
        cluster, name = await self.cluster(), PREFIX + sandbox
        made, told, waiting_for = None, None, STUCK
        async for waited in _glances(self._settings.kubernetes_start_seconds):
            pod = await cluster.get(PODS, name)
            if made and not (pod and not troubles.ending(pod)):
                await cluster.delete(PODS, name)
                raise Problem(Code.UNAVAILABLE, troubles.ending(pod or made) or "The sandbox's pod was deleted.")
            if not pod:
                made = await self._create(cluster, sandbox, toolchain)
            elif troubles.runs(pod):
                return self._endings.pop(sandbox, None)
            elif ending := troubles.ending(pod):
                if not troubles.is_leaving(pod):
                    self._endings[sandbox] = ending
                    await cluster.delete(PODS, name)
            elif problem := troubles.missing_image(pod, toolchain, self._settings.kubernetes_registry):
                await cluster.delete(PODS, name)
                raise problem
            else:
                waiting_for = troubles.delay(pod) or f"The node is still getting the {toolchain} image and the volume."
            if waited > QUIET_SECONDS and waiting_for != told:
                progress(f"Waiting for the cluster. {(told := waiting_for)}")
        raise await self._give_up(cluster, name, waiting_for)

    async def connect(self, sandbox: str) -> Stream:
        cluster = await self.cluster()
        stream = await cluster.exec(PREFIX + sandbox, "sandbox", RELAY)

        async def read() -> bytes:
            if data := await stream.read():
                return data
            with suppress(Problem, TimeoutError):
                pod = await asyncio.wait_for(cluster.get(PODS, PREFIX + sandbox), 1)
                if ending := troubles.ending(pod) if pod else "The sandbox's pod was deleted.":
                    self._endings[sandbox] = ending
            return b""

        return stream._replace(read=read)

    async def stop(self, sandbox: str) -> None:
        cluster = await self.cluster()
        await cluster.delete(PODS, PREFIX + sandbox)  # never by force, which could give one volume two writers
        async for _ in _glances(GRACE_SECONDS + 50):
            if not await cluster.get(PODS, PREFIX + sandbox):
                self._endings.pop(sandbox, None)
                return
        raise Problem(Code.TIMEOUT, STUCK)

    async def destroy(self, sandbox: str) -> None:
        """The cluster finishes this by itself, so nothing waits for it."""
        cluster = await self.cluster()
        await cluster.delete(PODS, PREFIX + sandbox)
        await cluster.delete(CLAIMS, PREFIX + sandbox)
        self._endings.pop(sandbox, None)

    async def sandboxes(self) -> set[str]:
        claims = await (await self.cluster()).items(CLAIMS, labelSelector=self._objects.selector)
        return {claim["metadata"]["name"].removeprefix(PREFIX) for claim in claims if not troubles.is_leaving(claim)}

    async def _create(self, cluster: Cluster, sandbox: str, toolchain: Toolchain) -> Json | None:
        """The new pod, or None if it is too soon for one."""
        pod = self._objects.pod(sandbox, toolchain)
        # Looking first matters: a full quota refuses even a claim that exists.
        claim = await cluster.get(CLAIMS, PREFIX + sandbox) or await cluster.create(
            CLAIMS, self._objects.claim(sandbox)
        )
        return await cluster.create(PODS, pod) if claim and not troubles.is_leaving(claim) else None

    async def _give_up(self, cluster: Cluster, name: str, waiting_for: str) -> Problem:
        """Why a volume or a container cannot be made is told only in events, of the claim or of the pod."""
        events = await cluster.items("events", whole=True, fieldSelector=f"involvedObject.name={name}")
        await cluster.delete(PODS, name)
        failures = [
            troubles.sentence(event.get("message", ""))
            for event in events
            if event.get("reason") != "FailedScheduling"
            and (event.get("type") == "Warning" or event.get("reason") == "FailedBinding")
        ]
        limit = f"{self._settings.kubernetes_start_seconds:g} s (REFLEXBOX_KUBERNETES_START_SECONDS)"
        return Problem(
            Code.UNAVAILABLE, " ".join([f"The sandbox did not start within {limit}.", waiting_for, *failures[-1:]])
        )
