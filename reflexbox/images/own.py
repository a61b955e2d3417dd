"""Our toolkit on the user's own image, whose toolchain and variables stay as they are."""

import re

import docker
from docker.errors import APIError, ContainerError, ImageNotFound

from reflexbox.errors import Code, Problem
from reflexbox.images.debian import Progress
from reflexbox.images.layers import LABEL, Layer, recipe, script, toolkit_layer

OLDEST = {"debian": 12, "ubuntu": 24}
"""The supervisor runs on the distribution's own Python, and needs 3.11."""
WANTED = "--image needs one based on Debian 12 or Ubuntu 24.04, or newer"


def find(client: docker.DockerClient, name: str, progress: Progress) -> str:
    """The image's id, so that a new build under the same name gets a new toolkit."""
    try:
        try:
            return str(client.images.get(name).id)
        except ImageNotFound:
            progress(f"Pulling {name}")
            return str(client.images.pull(name).id)
    except APIError as error:
        raise Problem(Code.NOT_FOUND, f"There is no image {name}, and pulling it failed: {error.explanation}") from None


def check(client: docker.DockerClient, name: str, image_id: str) -> None:
    try:
        release = client.containers.run(
            image_id,
            entrypoint=["sh", "-c", "command -v bash; command -v apt-get; cat /etc/os-release"],
            network_mode="none",
            cap_drop=["ALL"],
            labels={LABEL: name},
            log_config=docker.types.LogConfig(type="json-file"),
            auto_remove=False,
            remove=True,
        ).decode(errors="replace")
    except (APIError, ContainerError):
        release = ""
        for failed in client.containers.list(all=True, filters={"label": f"{LABEL}={name}", "status": "created"}):
            failed.remove()
    judge(name, release)


def judge(name: str, release: str) -> None:
    """`release` is the paths of bash and apt-get, then /etc/os-release."""
    facts = dict(re.findall(r'(?m)^(\w+)="?([^"\n]*)', release))
    family = OLDEST.keys() & f"{facts.get('ID')} {facts.get('ID_LIKE')}".split()
    major = re.match(r"\d+", facts.get("VERSION_ID", ""))
    too_old = major and int(major[0]) < OLDEST.get(facts.get("ID", ""), 0)
    if too_old or not family:
        raise Problem(Code.INVALID, f"{name} is {facts.get('PRETTY_NAME', 'of no known distribution')}. {WANTED}.")
    if "/bash\n" not in release or "/apt-get\n" not in release:
        raise Problem(Code.INVALID, f"{name} lacks bash or apt-get. {WANTED}, with both.")


def layer(name: str, image_id: str) -> Layer:
    usual = toolkit_layer(image_id)
    files = {**usual.files, "toolkit.sh": usual.files["recipe.sh"], **recipe(script("own"))}
    return Layer("layer-own", f"the toolkit on {name}", image_id, files)
