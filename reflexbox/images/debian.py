"""The Debian image at the bottom: pulled, or made from a Debian mirror where no registry answers."""

import os
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path

import docker
from docker.errors import APIError, ImageNotFound

from reflexbox.errors import Code, Problem
from reflexbox.images.settings import DEBIAN, ImageSettings

Progress = Callable[[str], None]

BOOTSTRAPPED = "reflexbox-debian:trixie"
_UNUSED_FOLDERS = ("doc", "man", "locale")
_NEEDS = "`sudo apt install mmdebstrap uidmap debian-archive-keyring`"


def exists(client: docker.DockerClient, tag: str) -> bool:
    try:
        client.images.get(tag)
    except ImageNotFound:
        return False
    return True


def names(settings: ImageSettings) -> tuple[str, ...]:
    """The images that may be the base. The official and the bootstrapped one stand in for each other."""
    alike = (DEBIAN, BOOTSTRAPPED)
    return alike if settings.base_image in alike else (settings.base_image,)


def find(client: docker.DockerClient, settings: ImageSettings) -> str | None:
    """The base that the engine already has."""
    return next((name for name in names(settings) if exists(client, name)), None)


def pull(client: docker.DockerClient, settings: ImageSettings, progress: Progress) -> str:
    name = names(settings)[0]
    progress(f"Pulling {name}")
    try:
        client.images.pull(name)
    except APIError as error:
        advice = (
            "Where no registry answers, run `reflexbox images build --bootstrap`."
            if name == DEBIAN
            else "Check REFLEXBOX_BASE_IMAGE."
        )
        raise Problem(Code.UNAVAILABLE, f"Cannot pull {name}: {error.explanation}. {advice}") from None
    return name


def bootstrap(client: docker.DockerClient, settings: ImageSettings, progress: Progress) -> None:
    """Make the base with mmdebstrap, which uses a user namespace when it is not root."""
    if not shutil.which("mmdebstrap"):
        raise Problem(Code.UNAVAILABLE, f"--bootstrap needs mmdebstrap. On Debian or Ubuntu: {_NEEDS}.")
    progress("Making the Debian base with mmdebstrap")
    with tempfile.TemporaryDirectory(prefix="reflexbox-") as folder:
        archive = Path(folder, "debian.tar")
        command = [
            *("mmdebstrap", "--variant=minbase", "--include=ca-certificates"),
            # Left to choose, it may take fakechroot, which cannot run a newer C library than the host's.
            "--mode=root" if os.geteuid() == 0 else "--mode=unshare",
            *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in _UNUSED_FOLDERS),
            *("trixie", str(archive)),
            *([settings.debian_mirror] if settings.debian_mirror else []),
        ]
        tail: deque[str] = deque(maxlen=6)
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            for line in process.stderr or ():
                tail.append(line.rstrip()[:200])
                progress(f"  {tail[-1].removeprefix('I: ')}")
        if process.returncode:
            advice = f"It needs a Debian mirror, and root or user namespaces: {_NEEDS}."
            raise Problem(Code.UNAVAILABLE, "\n".join([f"mmdebstrap failed. {advice}", *tail]))
        repository, tag = BOOTSTRAPPED.split(":")
        client.api.import_image_from_file(str(archive), repository=repository, tag=tag)
