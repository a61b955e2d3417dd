"""Sandboxes as locked-down containers. A stopped sandbox is only its volume."""

import asyncio
import socket
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.models.containers import Container

from reflexbox.errors import Code, Problem
from reflexbox.images import engine
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings
from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL, RELAY, SUPERVISOR, Progress, Runtime, Stream
from reflexbox.orchestrator.runtimes.docker_storage import Storage, docker_name
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.wire.peer import over_stream

T = TypeVar("T")

EXEC_HEADER = struct.Struct(">BxxxI")
STDOUT = 1
BUILDERS = ThreadPoolExecutor(256, "builder")
"""A start may wait minutes for an image, so it stays out of the threads that all else uses."""


async def _ask(job: Callable[..., T], *args: Any, threads: Executor | None = None) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(threads, job, *args)
    except (DockerException, OSError) as error:
        reason = getattr(error, "explanation", None) or error
        raise Problem(Code.UNAVAILABLE, f"Docker failed: {reason}. Try `reflexbox doctor`.") from error


class DockerRuntime(Runtime):
    def __init__(self, settings: ServerSettings, install: str) -> None:
        self._settings, self._install = settings, install
        self._shares = None if settings.share_installs else False

    @cached_property
    def _client(self) -> docker.DockerClient:
        return engine.connect()

    @cached_property
    def storage(self) -> Storage:
        return Storage(self._client, self._install)

    @cached_property
    def _images(self) -> Images:
        return Images(self._client, ImageSettings.load())

    @cached_property
    def _cpus(self) -> float:
        """Docker refuses a limit above what the machine has, and any where it has no quotas, as when it is rootless."""
        engine_has = self._client.info()
        return min(self._settings.cpus, float(engine_has["NCPU"])) if engine_has.get("CpuCfsQuota", True) else 0

    async def start(self, sandbox: str, toolchain: Toolchain, progress: Progress, base: str | None = None) -> None:
        loop = asyncio.get_running_loop()

        def tell(line: str) -> None:
            loop.call_soon_threadsafe(progress, line)

        def image_if_needed() -> str | None:
            with suppress(NotFound):
                if self._client.containers.get(docker_name(sandbox)).status == "running":
                    return None
                self._remove_container(sandbox)
            return self._images.ensure(toolchain, tell)

        if image := await _ask(image_if_needed, threads=BUILDERS):  # if we are cancelled, the build goes on
            creating = asyncio.create_task(_ask(self._create, sandbox, image, base))
            try:
                await asyncio.shield(creating)
            finally:
                await asyncio.wait([creating])  # or the container would appear after its removal

    async def can_be_base(self, sandbox: str) -> bool:
        def find_out() -> bool:
            return self.storage.can_lay_over(sandbox, self._client.containers.get(docker_name(sandbox)).attrs["Image"])

        if self._shares is None:
            self._shares = await _ask(find_out)
        return self._shares

    async def connect(self, sandbox: str) -> Stream:
        reader, writer = await asyncio.open_connection(sock=await _ask(self._exec_relay, sandbox))

        async def read() -> bytes:
            with suppress(asyncio.IncompleteReadError):
                while True:
                    origin, size = EXEC_HEADER.unpack(await reader.readexactly(EXEC_HEADER.size))
                    data = await reader.readexactly(size)
                    if origin == STDOUT and data:
                        return data
            return b""

        return Stream(read, over_stream(reader, writer)[1], writer.close)

    async def stop(self, sandbox: str) -> None:
        await _ask(self._remove_container, sandbox)

    async def destroy(self, sandbox: str) -> None:
        await _ask(self._remove_container, sandbox)
        await _ask(lambda: self.storage.remove(sandbox))

    async def sandboxes(self) -> set[str]:
        return await _ask(lambda: self.storage.sandboxes())

    async def check(self) -> None:
        await _ask(lambda: self._client.ping())

    def save(self, sandbox: str, archive: Path, progress: Progress, *, still: bool) -> bool:
        """Write its files, with those of its base, as a tar archive. False if it has no volume. This blocks.

        With `still` it is paused meanwhile, so its files are of one instant.
        """
        if not self.storage.exists(sandbox):
            return False
        with self._mounted(sandbox, progress) as container, archive.open("wb") as file, ExitStack() as paused:
            with suppress(APIError):  # it is not running, or the engine is rootless on cgroup v1
                if still:
                    self._client.api.pause(docker_name(sandbox))
                    paused.callback(self._client.api.unpause, docker_name(sandbox))
            file.writelines(container.get_archive("/sandbox/.")[0])
        return True

    def load(self, sandbox: str, archive: Path, progress: Progress) -> None:
        with self._mounted(sandbox, progress) as container, archive.open("rb") as file:
            container.put_archive("/sandbox", file)

    @contextmanager
    def _mounted(self, sandbox: str, progress: Progress) -> Iterator[Container]:
        try:
            with self.storage.mounted(sandbox, self._images.ensure(Toolchain(), progress)) as container:
                yield container
        except DockerException as error:
            raise Problem(Code.UNAVAILABLE, f"Docker could not copy the volume of {sandbox}: {error}") from error

    def _create(self, sandbox: str, image: str, base: str | None) -> None:
        self._client.containers.create(
            image,
            entrypoint=SUPERVISOR,
            name=docker_name(sandbox),
            hostname="localhost",  # with no network, no other name would resolve
            labels={INSTALL_LABEL: self._install},
            user="1000:1000",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            read_only=True,
            network_mode="none",
            dns=["127.0.0.1"],  # where the supervisor answers for the names of services
            mounts=self.storage.mounts(sandbox, base),
            tmpfs={"/tmp": f"exec,mode=1777,size={self._settings.memory_mb // 2}m"},
            mem_limit=f"{self._settings.memory_mb}m",
            memswap_limit=f"{self._settings.memory_mb}m",
            nano_cpus=int(self._cpus * 1e9),
            pids_limit=self._settings.max_processes,
            runtime=self._settings.container_runtime,
            log_config=docker.types.LogConfig(type="json-file", config={"max-size": "1m"}),
            stop_signal="SIGUSR1",
        ).start()

    def _exec_relay(self, sandbox: str) -> socket.socket:
        api = self._client.api
        attached: Any = api.exec_start(api.exec_create(docker_name(sandbox), RELAY, stdin=True)["Id"], socket=True)
        if not isinstance(attached, socket.SocketIO):
            raise Problem(Code.UNAVAILABLE, "Docker over TLS or SSH is not supported. Run the server beside it.")
        try:
            return socket.socket(fileno=socket.dup(attached.fileno()))
        finally:
            attached._response.close()  # type: ignore[attr-defined]

    def _remove_container(self, sandbox: str) -> None:
        with suppress(NotFound):
            self._client.api.remove_container(docker_name(sandbox), force=True)
