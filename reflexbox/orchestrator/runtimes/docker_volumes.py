"""A Docker sandbox's volume as a tar archive, for backups."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import docker
from docker.errors import DockerException, NotFound
from docker.models.containers import Container

from reflexbox.errors import Code, Problem
from reflexbox.images import engine
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings
from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL, Progress
from reflexbox.orchestrator.runtimes.docker import docker_name


class Volumes:
    def __init__(self, install: str, progress: Progress) -> None:
        self._labels = {INSTALL_LABEL: install}
        self._progress = progress

    def save(self, sandbox: str, archive: Path) -> bool:
        """False if the sandbox has no volume."""
        try:
            self._client.volumes.get(docker_name(sandbox))
        except NotFound:
            return False
        with self._mounted(sandbox) as container, archive.open("wb") as file:
            file.writelines(container.get_archive("/sandbox/.")[0])
        return True

    def load(self, sandbox: str, archive: Path) -> None:
        self._client.volumes.create(docker_name(sandbox), labels=self._labels)
        with self._mounted(sandbox) as container, archive.open("rb") as file:
            container.put_archive("/sandbox", file)

    def remove(self, sandbox: str) -> None:
        self._client.api.remove_volume(docker_name(sandbox), force=True)

    @cached_property
    def _client(self) -> docker.DockerClient:
        return engine.connect()

    @cached_property
    def _image(self) -> str:
        return Images(self._client, ImageSettings.load()).ensure(Toolchain(), self._progress)

    @contextmanager
    def _mounted(self, sandbox: str) -> Iterator[Container]:
        """Docker copies files only through a container. This one is never started."""
        try:
            mounts = {docker_name(sandbox): {"bind": "/sandbox", "mode": "rw"}}
            container = self._client.containers.create(self._image, "true", volumes=mounts, labels=self._labels)
            try:
                yield container
            finally:
                container.remove()
        except DockerException as error:
            raise Problem(Code.UNAVAILABLE, f"Docker could not copy the volume of {sandbox}: {error}") from error
