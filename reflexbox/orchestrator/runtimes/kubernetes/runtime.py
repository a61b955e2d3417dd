"""Sandboxes as restricted pods. A stopped sandbox is only its volume claim."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL, RELAY, Progress, Runtime, Stream
from reflexbox.orchestrator.runtimes.kubernetes import troubles
from reflexbox.orchestrator.runtimes.kubernetes.cluster import Cluster
from reflexbox.orchestrator.runtimes.kubernetes.objects import GRACE_SECONDS, PREFIX, Json, Objects, owner

PODS, CLAIMS = "pods", "persistentvolumeclaims"
QUIET_SECONDS = 3
"""Any start waits a moment for its volume and its node, which is no news."""
STUCK = "The sandbox's last pod or volume is still being deleted. Its node may be down."
SILENT = "The sandbox's node does not answer."


async def _glances(seconds: float) -> AsyncIterator[float]:
    """The time that has passed, often at first and then less so, until it is up."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        yield waited
        await asyncio.sleep(min(0.05 + waited / 20, 2))


async def _answers(cluster: Cluster, pod: str) -> bool:
    """A pod's status lags, so one that has just died still reads as running."""
    if not (stream := await cluster.exec(pod, "sandbox", ["echo"])):
        return False
    try:
        return bool(await stream.read())
    finally:
        stream.close()


async def _eviction(cluster: Cluster, pod: Json) -> str | None:
    """A pod that ends promptly when its node evicts it may not say so in its status."""
    wanted = f"involvedObject.uid={pod['metadata']['uid']},reason=Evicted"
    events = await cluster.items("events", whole=True, fieldSelector=wanted)
    return troubles.evicted(events[0].get("message", "")) if events else None


class KubernetesRuntime(Runtime):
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

    async def check(self) -> None:
        await (await self.cluster()).get(CLAIMS, f"{PREFIX}none")

    async def close(self) -> None:
        if self._cluster:
            await self._cluster.close()

    async def start(
        self, sandbox: str, toolchain: Toolchain, progress: Progress, base: str | None = None
    ) -> str | None:
        cluster, name = await self.cluster(), PREFIX + sandbox
        made, told, waiting_for = False, None, STUCK
        async for waited in _glances(self._settings.kubernetes_start_seconds):
            pod = self._ours(await cluster.get(PODS, name))
            ending = troubles.ending(pod) if pod else troubles.DELETED
            if made and ending:
                await cluster.delete(PODS, name)
                raise Problem(Code.UNAVAILABLE, ending)
            if not pod:
                made = await self._create(cluster, sandbox, toolchain)
            elif ending:
                if not troubles.is_leaving(pod):
                    self._endings[sandbox] = await _eviction(cluster, pod) or ending
                    await cluster.delete(PODS, name)
            elif troubles.runs(pod):
                if made or await _answers(cluster, name):
                    return self._endings.pop(sandbox, None)
                waiting_for = SILENT
            elif problem := troubles.missing_image(pod, toolchain, self._settings.kubernetes_registry):
                await cluster.delete(PODS, name)
                raise problem
            else:
                waiting_for = troubles.delay(pod) or f"The node is still getting the {toolchain} image and the volume."
            if waited > QUIET_SECONDS and waiting_for != told:
                progress(f"Waiting for the cluster. {(told := waiting_for)}")
        problem = await self._too_slow(cluster, name, waiting_for)
        if waiting_for != SILENT:  # there the app may still be running
            await cluster.delete(PODS, name)
        raise problem

    async def connect(self, sandbox: str) -> Stream:
        cluster = await self.cluster()
        if not (stream := await cluster.exec(PREFIX + sandbox, "sandbox", RELAY)):
            raise Problem(Code.UNAVAILABLE, SILENT)

        async def read() -> bytes:
            if data := await stream.read():
                return data
            with suppress(Problem, TimeoutError):
                pod = await asyncio.wait_for(cluster.get(PODS, PREFIX + sandbox), 1)
                if ending := troubles.ending(pod) if pod else troubles.DELETED:
                    self._endings[sandbox] = ending
            return b""

        return stream._replace(read=read)

    async def stop(self, sandbox: str) -> None:
        cluster = await self.cluster()
        async for _ in _glances(GRACE_SECONDS + 50):
            pod = await cluster.get(PODS, PREFIX + sandbox)
            if not pod or owner(pod) != self._objects.install:
                self._endings.pop(sandbox, None)
                return
            if not troubles.is_leaving(pod):
                await cluster.delete(PODS, PREFIX + sandbox)  # never by force, which could give a volume two writers
        raise Problem(Code.TIMEOUT, STUCK)

    async def destroy(self, sandbox: str) -> None:
        """The cluster finishes this by itself, so nothing waits for it."""
        cluster = await self.cluster()
        for kind in (PODS, CLAIMS):
            if (found := await cluster.get(kind, PREFIX + sandbox)) and owner(found) == self._objects.install:
                await cluster.delete(kind, PREFIX + sandbox)
        self._endings.pop(sandbox, None)

    async def sandboxes(self) -> set[str]:
        claims = await (await self.cluster()).items(CLAIMS, labelSelector=f"{INSTALL_LABEL}={self._objects.install}")
        return {claim["metadata"]["name"].removeprefix(PREFIX) for claim in claims if not troubles.is_leaving(claim)}

    def _ours(self, thing: Json | None) -> Json | None:
        if thing and owner(thing) != self._objects.install:
            raise troubles.foreign(owner(thing), self._objects.install)
        return thing

    async def _create(self, cluster: Cluster, sandbox: str, toolchain: Toolchain) -> bool:
        """False if it is too soon for a new pod."""
        pod = self._objects.pod(sandbox, toolchain)
        # Looking first matters: a full quota refuses even a claim that exists.
        claim = self._ours(await cluster.get(CLAIMS, PREFIX + sandbox))
        claim = claim or await cluster.create(CLAIMS, self._objects.claim(sandbox))
        return bool(claim and not troubles.is_leaving(claim) and await cluster.create(PODS, pod))

    async def _too_slow(self, cluster: Cluster, name: str, waiting_for: str) -> Problem:
        """Why a volume or a container cannot be made is told only in events, of the claim or of the pod."""
        events = await cluster.items("events", whole=True, fieldSelector=f"involvedObject.name={name}")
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
