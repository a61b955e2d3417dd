"""A Docker sandbox's files as a tar archive, for backups. Those of its base are among them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import docker
from docker.errors import APIError, DockerException
from docker.models.containers import Container

from reflexbox.errors import Code, Problem
from reflexbox.images import engine
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings
from reflexbox.orchestrator.runtimes.base import Progress
from reflexbox.orchestrator.runtimes.docker_storage import Storage, docker_name


class Volumes:
    def __init__(self, install: str, progress: Progress) -> None:
        self._install = install
        self._progress = progress

    def save(self, sandbox: str, archive: Path, *, still: bool) -> bool:
        """False if the sandbox has no volume. With `still` it is paused meanwhile, so its files are of one instant."""
        if not self.storage.exists(sandbox):
            return False
        with self._mounted(sandbox) as container, archive.open("wb") as file, ExitStack() as paused:
            with suppress(APIError):  # it is not running, or the engine is rootless on cgroup v1
                if still:
                    self._client.api.pause(docker_name(sandbox))
                    paused.callback(self._client.api.unpause, docker_name(sandbox))
            file.writelines(container.get_archive("/sandbox/.")[0])
        return True

    def load(self, sandbox: str, archive: Path) -> None:
        with self._mounted(sandbox) as container, archive.open("rb") as file:
            container.put_archive("/sandbox", file)

    @cached_property
    def _client(self) -> docker.DockerClient:
        return engine.connect()

    @cached_property
    def storage(self) -> Storage:
        return Storage(self._client, self._install)

    @cached_property
    def _image(self) -> str:
        return Images(self._client, ImageSettings.load()).ensure(Toolchain(), self._progress)

    @contextmanager
    def _mounted(self, sandbox: str) -> Iterator[Container]:
        try:
            with self.storage.mounted(sandbox, self._image) as container:
                yield container
        except DockerException as error:
            raise Problem(Code.UNAVAILABLE, f"Docker could not copy the volume of {sandbox}: {error}") from error
