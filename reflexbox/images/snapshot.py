"""Turning a finished build container into an image."""

import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath

import docker
from docker.errors import DockerException
from docker.models.containers import Container

from reflexbox.images.layers import LABEL, Layer


def save(client: docker.DockerClient, container: Container, parent: str, layer: Layer) -> None:
    if layer.only_folder:
        with suppress(DockerException):  # containerd's image store wants every layer in the archive.
            _stack(client, container, parent, layer, layer.only_folder)
            return
    changes = [f"ENV {name}={value}" for name, value in layer.env.items()]
    changes += ["USER 1000:1000", "WORKDIR /sandbox", 'CMD ["bash"]']
    container.commit(*layer.tag.split(":"), changes=changes)


def _stack(client: docker.DockerClient, container: Container, parent: str, layer: Layer, folder: str) -> None:
    """Load one folder as a layer on top of the parent.

    On some storage drivers a commit compares every file of the image, which takes many seconds. A load skips
    the layers that the engine already has, so the archive names them and leaves them out.
    """
    top = _rooted(b"".join(container.get_archive(folder)[0]), PurePosixPath(folder).parent.relative_to("/"))
    below = client.images.get(parent).attrs
    digests = [*below["RootFS"]["Layers"], f"sha256:{hashlib.sha256(top).hexdigest()}"]
    config = {
        "architecture": below["Architecture"],
        "os": below["Os"],
        "created": datetime.now(UTC).isoformat(),
        "config": {**below["Config"], "Labels": {**below["Config"]["Labels"], LABEL: layer.title}},
        "rootfs": {"type": "layers", "diff_ids": digests},
        "history": [{"created_by": "reflexbox"} for _ in digests],
    }
    names = [f"{number}.tar" for number in range(len(digests))]
    manifest = [{"Config": "config.json", "RepoTags": [layer.tag], "Layers": names}]
    files = {"manifest.json": json.dumps(manifest).encode(), "config.json": json.dumps(config).encode()}
    client.images.load(archive({**files, names[-1]: top}))


def _rooted(tar: bytes, parent: PurePosixPath) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(tar)) as source, tarfile.open(fileobj=buffer, mode="w") as target:
        for folder in [*reversed(parent.parents[:-1]), parent]:
            entry = tarfile.TarInfo(str(folder))
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            target.addfile(entry)
        for member in source:
            member.name, member.pax_headers = str(parent / member.name), {}
            target.addfile(member, source.extractfile(member))
    return buffer.getvalue()


def archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
