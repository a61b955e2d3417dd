"""`reflexbox images`: list, build and prune the images that sandboxes run on."""

import click

from reflexbox.images import debian, inventory
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.engine import connect
from reflexbox.images.settings import ImageSettings

_USUAL = ("python", "node")


@click.group("images")
def command() -> None:
    """List, build and prune the sandbox images."""


@command.command()
def ls() -> None:
    """List the images that are built, and the languages that are not yet."""
    client = connect()
    click.echo(f"{'TOOLCHAIN':<22}{'STATE':<12}{'SIZE':<10}IMAGE")
    for entry in inventory.entries(client, Images(client, ImageSettings.load())):
        size = f"{entry.size / 1e6:.0f} MB" if entry.size else "-"
        click.echo(f"{entry.toolchain!s:<22}{entry.state:<12}{size:<10}{entry.tag or '-'}")


@command.command()
@click.option("--bootstrap", is_flag=True, help="Make the Debian base from a mirror, with no image registry.")
@click.argument("languages", nargs=-1, metavar="[LANGUAGE[@VERSION]]...")
def build(bootstrap: bool, languages: tuple[str, ...]) -> None:
    """Build images now instead of on first use.

    LANGUAGE is base, python, node, go, rust or dotnet; by default python and node. Example: python@3.12
    """
    settings = ImageSettings.load()
    client = connect()
    images = Images(client, settings)
    toolchains = [Toolchain(*language.split("@", 1)) for language in languages or _USUAL]
    for toolchain in toolchains:
        images.layer(toolchain)  # Refuses a typing mistake before minutes of building.
    if bootstrap and not debian.find(client, settings):
        debian.bootstrap(client, settings, _report)
    for toolchain in toolchains:
        click.echo(f"{toolchain}: {images.ensure(toolchain, _report)}")


@command.command()
def prune() -> None:
    """Remove the images of other Reflexbox versions that no sandbox uses."""
    client = connect()
    stale = inventory.stale(client, Images(client, ImageSettings.load()))
    removed = [tag for tag in stale if inventory.remove(client, tag)]
    click.echo("\n".join(f"Removed {tag}" for tag in removed) or "Nothing to remove.")


def _report(line: str) -> None:
    click.echo(line, err=True)
