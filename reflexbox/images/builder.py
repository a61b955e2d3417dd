"""Builds what is missing of an image.

A layer is one container that runs a recipe and is committed. Unlike a Dockerfile's COPY and ARG, this leaves
the CA bundle and the proxy's address in no layer, and takes one snapshot where a Dockerfile takes one a line.
"""

import fcntl
import os
import re
import shlex
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import docker
from docker.errors import DockerException
from docker.types import LogConfig
from docker.utils.config import load_general_config
from docker.utils.proxy import ProxyConfig

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
from reflexbox.images import debian, own, snapshot
from reflexbox.images.catalog import Toolchain
from reflexbox.images.debian import Progress
from reflexbox.images.layers import LABEL, Layer, image_layer, toolkit_layer
from reflexbox.images.settings import ImageSettings

_NO_SUCH_VERSION = 44  # the exit code of recipes/conda.py
_ERROR_LINES = 8
_NEWS = re.compile("Downloading|Need to get|Installing|Looking for|Found|Leaving out|Compiling|netcoredbg")


def _is_here(proxy: str) -> bool:
    return is_loopback(urlsplit(proxy if "://" in proxy else f"//{proxy}").hostname or "")


class Images:
    """Blocking and safe to share between threads."""

    def __init__(self, client: docker.DockerClient, settings: ImageSettings) -> None:
        self._client = client
        self._settings = settings
        self.layer = cache(partial(image_layer, toolkit=toolkit_layer(debian.names(settings)[0])))

    def ensure(self, toolchain: Toolchain, progress: Progress) -> str:
        """The tag of the toolchain's image, once it exists."""
        try:
            layer = self._own_layer(toolchain, toolchain.image, progress) if toolchain.image else self.layer(toolchain)
            return self.ensure_layer(layer, progress)
        except (DockerException, OSError) as error:
            reason = getattr(error, "explanation", error)
            raise Problem(Code.UNAVAILABLE, f"Cannot build the {toolchain} image: {reason}") from None

    def ensure_layer(self, layer: Layer, progress: Progress) -> str:
        if debian.exists(self._client, layer.tag):
            return layer.tag
        with _alone(layer, progress):
            if not debian.exists(self._client, layer.tag):
                self._build(layer, self._ensure_parent(layer, progress), progress)
        return layer.tag

    def _own_layer(self, toolchain: Toolchain, name: str, progress: Progress) -> Layer:
        image_id = own.find(self._client, name, progress)
        toolkit = own.layer(name, image_id)
        if not debian.exists(self._client, toolkit.tag):
            own.check(self._client, name, image_id)
        return image_layer(toolchain, toolkit)

    def _ensure_parent(self, layer: Layer, progress: Progress) -> str:
        if isinstance(layer.parent, Layer):
            return self.ensure_layer(layer.parent, progress)
        if layer.parent.startswith("sha256:"):  # the user's own
            return layer.parent
        found = debian.find(self._client, self._settings)
        return found or debian.pull(self._client, self._settings, progress)

    def _build(self, layer: Layer, parent: str, progress: Progress) -> None:
        progress(f"Building the image layer for {layer.title}")
        started = time.monotonic()
        files = {**layer.files, **self._network_files()}
        archive = snapshot.archive({f"build/{name}": content for name, content in files.items()})
        container = self._client.containers.create(
            parent,
            ["bash", "/build/recipe.sh"],
            entrypoint=[""],
            user="root",
            working_dir="/",
            labels={LABEL: layer.title},
            network_mode="none" if layer.only_folder else None,
            log_config=LogConfig(type="json-file"),
            use_config_proxy=False,
        )
        try:
            container.put_archive("/", archive)
            container.start()
            tail: deque[str] = deque(maxlen=_ERROR_LINES)
            for line in _lines(container.logs(stream=True, follow=True)):
                tail.append(line)
                if _NEWS.match(line):
                    progress(f"  {line}")
            if status := container.wait()["StatusCode"]:
                raise _failure(layer, status, list(tail))
            progress("  Saving the layer")
            snapshot.save(self._client, container, parent, layer)
        finally:
            container.remove(force=True)
        progress(f"Built {layer.tag} in {time.monotonic() - started:.1f} s")

    def _network_files(self) -> dict[str, bytes]:
        """How this machine reaches the packages, which is no part of what a layer is."""
        proxies = load_general_config().get("proxies", {})
        # A server under compose has no config.json. A build could not reach a proxy on our own loopback.
        own = {
            f"{kind}Proxy": url for kind, url in getproxies_environment().items() if kind == "no" or not _is_here(url)
        }
        proxy = ProxyConfig.from_dict(proxies.get("default", own)).get_environment()
        env = {name: str(value) for name, value in proxy.items()}
        env["CONDA_CHANNEL"] = self._settings.conda_channel
        files = {}
        if certificates := self._settings.certificates():
            files["ca.pem"] = certificates
            env |= dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "CURL_CA_BUNDLE"), "/build/ca.pem")
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
        return {**files, "network.sh": exports.encode()}


def _failure(layer: Layer, status: int, tail: list[str]) -> Problem:
    if status == _NO_SUCH_VERSION:
        return Problem(Code.NOT_FOUND, f"conda-forge has no {layer.title}. The nearest: {tail[-1]}.")
    if missing := re.findall(r"(?:Unable to locate package |E: Package ')([\w+.-]+)", "\n".join(tail)):
        return Problem(Code.NOT_FOUND, f"Debian has no package {', '.join(missing)}. Correct --package, or `packages`.")
    lines = [f"Building the image layer for {layer.title} failed with exit code {status}:", *tail]
    if re.search(r"certificate|UnknownIssuer", "".join(tail), re.IGNORECASE):
        lines.append("Behind a proxy with its own certificates, set REFLEXBOX_CA_BUNDLE.")
    return Problem(Code.UNAVAILABLE, "\n".join(lines))


@contextmanager
def _alone(layer: Layer, progress: Progress) -> Iterator[None]:
    """A lock between threads and between processes, which a killed builder cannot leave held."""
    path = Path(tempfile.gettempdir(), f"{layer.tag}.{os.getuid()}.lock")
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"Waiting for another build of {layer.tag}")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        # Whoever comes next finds the image, so needs no lock.
        path.unlink(missing_ok=True)
    finally:
        os.close(descriptor)


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """Docker's log gives whole lines."""
    for chunk in chunks:
        yield from filter(None, map(str.rstrip, chunk.decode(errors="replace").splitlines()))
