"""What the engine holds of our images."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import docker
from docker.errors import APIError

from reflexbox.images.builder import Images
from reflexbox.images.catalog import BASE, LANGUAGES, Toolchain
from reflexbox.images.layers import LABEL, Layer


class State(StrEnum):
    READY = "ready"
    NEARLY = "nearly"
    """Only the last layer, our own code, is missing."""
    MISSING = "not built"


@dataclass(frozen=True)
class Entry:
    toolchain: Toolchain
    state: State
    tag: str | None = None
    size: int = 0


def entries(client: docker.DockerClient, images: Images) -> list[Entry]:
    """Every language at its default version, and every other version that is built."""
    built = _built(client)
    found = []
    for toolchain in _toolchains(built):
        top, below, *_ = _tags(images.layer(toolchain))
        if top in built:
            found.append(Entry(toolchain, State.READY, top, built[top]["Size"]))
        elif below in built:
            found.append(Entry(toolchain, State.NEARLY, size=built[below]["Size"]))
        elif toolchain == Toolchain() or toolchain.version == LANGUAGES[toolchain.language].default:
            found.append(Entry(toolchain, State.MISSING))
    return found


def stale(client: docker.DockerClient, images: Images) -> list[str]:
    """What today's recipes would not make, newest first so that children come before their parents."""
    built = _built(client)
    current = {tag for toolchain in _toolchains(built) for tag in _tags(images.layer(toolchain))}
    return sorted(built.keys() - current, key=lambda tag: -built[tag]["Created"])


def remove(client: docker.DockerClient, tag: str) -> bool:
    """False when the engine refuses, as it does while a container uses the image."""
    try:
        client.api.remove_image(tag)
    except APIError:
        return False
    return True


def _built(client: docker.DockerClient) -> dict[str, dict[str, Any]]:
    # An image that someone built on top of ours inherits the label, but not the name.
    return {
        tag: image
        for image in client.api.images(filters={"label": LABEL})
        for tag in image["RepoTags"] or ()
        if tag.startswith("reflexbox-")
    }


def _toolchains(built: dict[str, dict[str, Any]]) -> list[Toolchain]:
    titles = {image["Labels"][LABEL] for image in built.values()}
    titles |= {f"{name} {language.default}" for name, language in LANGUAGES.items()}
    named = (title.split(" ", 1) for title in sorted(titles))
    return [Toolchain(BASE), *(Toolchain(*words) for words in named if words[0] in LANGUAGES)]


def _tags(layer: Layer | str) -> list[str]:
    return [layer.tag, *_tags(layer.parent)] if isinstance(layer, Layer) else []
