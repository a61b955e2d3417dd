import shutil
from typing import Any

import click

from reflexbox import examples
from reflexbox.cli.commands.run import Run, run
from reflexbox.cli.options import run_options
from reflexbox.cli.starting import say
from reflexbox.errors import Problem
from reflexbox.settings import Settings, data_dir


@click.command(cls=Run)
@click.argument("name", default="shop", type=click.Choice(list(examples.catalog())))
@run_options
def command(name: str, args: list[str], **flags: Any) -> int:
    """Run a bundled example. The default is a small web shop with a real bug."""
    example = examples.catalog()[name]
    copy = data_dir() / "examples" / name
    shutil.copytree(examples.FOLDER / name, copy, dirs_exist_ok=True)
    settings = Settings.load(runtime=flags["runtime"])
    if not settings.runtime and not settings.url and not _has_docker():
        say("Docker is not available, so this example, our own code, runs as a plain process with no isolation.")
        flags["runtime"] = "local"
    say(f"{example.description} Once it runs, ask in the dashboard: {example.question}")
    return run(str(copy / example.entry), args, flags | dict.fromkeys(example.grants, True) | {"root": copy})


def _has_docker() -> bool:
    from reflexbox.images import engine

    try:
        engine.connect().close()
    except Problem:
        return False
    return True
