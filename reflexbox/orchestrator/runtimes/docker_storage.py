"""A Docker sandbox's files: a volume of its own, which may be the upper layer of an overlay on other sandboxes'."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import docker
from docker.errors import APIError, NotFound
from docker.models.containers import Container
from docker.types import Mount

from reflexbox.orchestrator.runtimes.base import INSTALL_LABEL

BASES_LABEL = "reflexbox.bases"
OVERLAY = ".overlay"
OPTIONS = "redirect_dir=on,index=off,metacopy=off"
"""With redirects, moving a base's folder into its place copies nothing."""


def docker_name(sandbox: str) -> str:
    return f"reflexbox-{sandbox}"


class Storage:
    def __init__(self, client: docker.DockerClient, install: str) -> None:
        self._client, self._api = client, client.api
        self._labels = {INSTALL_LABEL: install}

    def mounts(self, sandbox: str, base: str | None = None) -> list[Mount]:
        """For a container on its files, which are made if they are new. To change `base`, none may be on them."""
        name = docker_name(sandbox)
        upper = self._api.create_volume(name, labels=self._labels)["Mountpoint"]
        present = self._bases(sandbox)
        bases = [base, *self._bases(base)] if base else present
        lower = [volume["Mountpoint"] for each in bases if (volume := self._look(docker_name(each)))]
        whole = len(lower) == len(bases)
        if present and (bases != present or not whole):
            self._api.remove_volume(name + OVERLAY)
        if not (bases and whole):
            return [Mount("/sandbox", name)]
        work = upper.replace(name, name + OVERLAY)  # the overlay's own folder, which the mount then hides
        layers = f"lowerdir={':'.join(lower)},upperdir={upper},workdir={work},{OPTIONS}"
        self._api.create_volume(
            name + OVERLAY,
            driver_opts={"type": "overlay", "device": "overlay", "o": layers},
            labels=self._labels | {BASES_LABEL: " ".join(bases)},
        )
        # Docker counts only mounted volumes as in use. The sandbox's user cannot enter /root.
        pins = [Mount(f"/root/{number}", docker_name(each), read_only=True) for number, each in enumerate(bases)]
        return [Mount("/sandbox", name + OVERLAY, no_copy=True), Mount("/own", name, read_only=True), *pins]

    @contextmanager
    def mounted(self, sandbox: str, image: str, base: str | None = None) -> Iterator[Container]:
        """Docker copies files only through a container. This one is never started."""
        mounts = self.mounts(sandbox, base)
        container = self._client.containers.create(image, "true", mounts=mounts, labels=self._labels)
        try:
            yield container
        finally:
            container.remove()

    def can_lay_over(self, sandbox: str, image: str) -> bool:
        """A rootless engine cannot, nor one whose volumes are on an overlay already."""
        trial = f"{sandbox}.trial"
        try:
            with self.mounted(trial, image, sandbox) as container:
                b"".join(container.get_archive("/sandbox/seal")[0])  # for which Docker mounts its volumes
        except APIError:
            return False
        finally:
            self.remove(trial)
        return True

    def exists(self, sandbox: str) -> bool:
        return bool(self._look(docker_name(sandbox)))

    def sandboxes(self) -> set[str]:
        """Those that no other lies over."""
        volumes = self._client.volumes.list(filters={"label": f"{INSTALL_LABEL}={self._labels[INSTALL_LABEL]}"})
        names = {volume.name.removeprefix(docker_name("")).removesuffix(OVERLAY) for volume in volumes}
        return names - {base for volume in volumes for base in volume.attrs["Labels"].get(BASES_LABEL, "").split()}

    def remove(self, sandbox: str) -> None:
        for name in (docker_name(sandbox) + OVERLAY, docker_name(sandbox)):
            with suppress(NotFound):
                self._api.remove_volume(name)

    def _bases(self, sandbox: str) -> list[str]:
        overlay = self._look(docker_name(sandbox) + OVERLAY)
        return str(overlay["Labels"][BASES_LABEL]).split() if overlay else []

    def _look(self, volume: str) -> dict[str, Any] | None:
        with suppress(NotFound):
            return dict(self._api.inspect_volume(volume))
        return None
