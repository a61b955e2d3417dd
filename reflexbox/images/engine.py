"""The connection to the Docker engine."""

import docker
from docker.errors import DockerException

from reflexbox.errors import Code, Problem

# Committing a large layer is one silent request, and takes minutes on a slow storage driver.
TIMEOUT_SECONDS = 900
_FIRST_ANSWER_SECONDS = 15
_CONNECTIONS = 64


def connect() -> docker.DockerClient:
    """The engine that the `docker` command would use: `DOCKER_HOST`, else the current context."""
    try:
        client = docker.from_env(timeout=_FIRST_ANSWER_SECONDS, max_pool_size=_CONNECTIONS)
    except (DockerException, OSError, ValueError) as error:
        raise Problem(
            Code.UNAVAILABLE,
            f"{_advice(error)}, or use `--runtime local` to run on a copy of the project without isolation.",
        ) from None
    client.api.timeout = TIMEOUT_SECONDS
    return client


def _advice(error: BaseException) -> str:
    root = error
    while cause := root.__cause__ or root.__context__:
        root = cause
    if isinstance(root, PermissionError):
        return "You may not use Docker's socket. Join the `docker` group and log in again"
    if isinstance(root, FileNotFoundError | ConnectionRefusedError):
        return "Docker is not running. Install or start it"
    return f"Docker does not answer ({root}). Check DOCKER_HOST and `docker context ls`"
