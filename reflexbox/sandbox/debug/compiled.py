"""What the adapters of compiled languages share."""

import json
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Json, Setup

LAUNCH_SECONDS = 180
"""A large program has a lot of symbols to read."""


def find_adapter(setup: Setup, name: str, absent: str, folder: str = "") -> str:
    """The adapter's program."""
    if path := shutil.which(name, path=":".join(filter(None, [setup.env.get("PATH"), folder]))):
        return path
    raise Problem(Code.UNAVAILABLE, f"{name} is not installed, so the app runs without a debugger. {absent}")


def as_the_app(setup: Setup, argv: list[str]) -> Json:
    """The fields of an adapter that runs as the app, listens on `setup.port` and launches the program itself."""
    app = replace(setup.program, argv=argv)
    connection = {"argv": None, "transport": "connect", "request": "launch", "launch_seconds": LAUNCH_SECONDS}
    return connection | {"app": app, "wraps_app": True}


def wrapper(setup: Setup, language: str, settings: Json) -> str:
    """A command to put before a program, that debugs it. It is a script, since `cargo` splits it at each space."""
    argv = [sys.executable, "-I", str(Path(__file__).with_name("wrapper.py")), language, str(setup.port)]
    script = Path(setup.env["HOME"], f".debug-{language}-{setup.port}")
    script.write_text(f'exec {shlex.join([*argv, json.dumps(settings)])} "$@"\n')
    return f"bash {script}"


def dialling_in(setup: Setup, env: dict[str, str]) -> Json:
    """The fields of an adapter for a command, each of whose programs `env` puts under the wrapper."""
    app = replace(setup.program, env=setup.program.env | env)
    return {"app": app, "argv": None, "transport": "accept", "request": "launch", "launch_seconds": LAUNCH_SECONDS}
