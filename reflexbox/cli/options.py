"""The options of a run, and what they ask for."""

import io
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from reflexbox.cli import network
from reflexbox.cli.connect import json_option, tools_option
from reflexbox.errors import Code, Problem
from reflexbox.external.discovery import read_servers
from reflexbox.files.languages import language_of_entry
from reflexbox.link.orders import Orders
from reflexbox.link.project import Project, find_root, is_too_wide, project_label
from reflexbox.plan import own
from reflexbox.settings import RuntimeName, Settings, read_text, read_toml

Command = TypeVar("Command", bound=Callable[..., Any])

GRANT_FLAGS: dict[str, tuple[tuple[str, ...], str]] = {
    "--write": (("write",), "Let the agent edit the sandbox's copy of the project."),
    "--shell": (("shell",), "Let the agent run commands in the sandbox."),
    "-d --debug": (("debug",), "Run the app under its debugger."),
    "--inject": (("inject",), "Load probes into the app."),
    "--eval": (("eval",), "Let the agent run code inside the app. Implies --inject."),
    "--dev": (("write", "shell", "eval"), "--write --shell --eval"),
    "--inspect": (("eval", "debug"), "--eval --debug"),
    "--full --dangerously-skip-permissions": (("write", "shell", "debug", "eval"), "Give every grant."),
}
DUMP = click.Path(exists=True, dir_okay=False, path_type=Path)
PLAN_OPTIONS = [
    click.option("--command", help='Run this in place of an entry, as in "uvicorn app:app".'),
    click.option("--root", type=click.Path(exists=True, file_okay=False), help="The folder to copy in."),
    click.option("--include", multiple=True, metavar="GLOB", help="Copy these in even if they are ignored."),
    click.option("--toolchain", multiple=True, metavar="LANGUAGE[@VERSION]", help="Use this, as in python@3.11."),
    click.option("--package", multiple=True, metavar="NAME", help="Add a Debian package."),
    click.option("--service", multiple=True, metavar="NAME[@VERSION]", help="Run this too, as in postgresql@16."),
    click.option("--no-services", is_flag=True, help="Run none of the services that the project declares."),
    click.option("--setup", metavar="COMMAND", help="Install dependencies with this; '' installs none."),
    click.option("--image", help="Add the toolkit to your own Debian or Ubuntu based image, and run on that."),
]
OPTIONS = [
    *(click.option(*flag.split(), is_flag=True, help=text) for flag, (_, text) in GRANT_FLAGS.items()),
    *PLAN_OPTIONS,
    click.option("--history", is_flag=True, help="Bring the repository's commits and tags in, for log and bisect."),
    click.option("--seed", type=DUMP, metavar="FILE", help="Load this dump into its service before the app starts."),
    click.option("-e", "--env", multiple=True, metavar="NAME[=VALUE]", help="Set a variable for the app."),
    click.option("--env-file", multiple=True, type=Path, metavar="FILE", help="Read variables from a file."),
    click.option("--node-args", default="", help="Options for Node."),
    click.option("-w", "--watch", is_flag=True, help="Restart the app when you edit its files."),
    click.option("-i", "--interactive", is_flag=True, help="Pass stdin to the app; the agent may type too."),
    *network.OPTIONS,
    click.option("--runtime", type=click.Choice(get_args(RuntimeName)), help="local has no isolation."),
    click.option(
        "--allow-pr", is_flag=True, help="Let the dashboard push a branch and open its pull request from here."
    ),
    click.option("--mcp", is_flag=True, help="Serve the tools over MCP on stdio."),
    tools_option,
    click.option(
        "--reply-within",
        type=click.IntRange(1),
        metavar="SECONDS",
        help="With --mcp, for a client that cancels long calls: say by then that a call is still at work.",
    ),
    click.option("--mcp-config", multiple=True, type=Path, metavar="FILE", help="Enable the MCP servers in this file."),
    click.option("--detach", is_flag=True, help="Return once the app has started."),
    json_option,
    click.option("-p", "--port", type=click.IntRange(0, 65535), help="The dashboard's port (3099)."),
    click.option("-h", "--host", help="The address that the dashboard listens on (loopback)."),
    click.option("-o", "--open", is_flag=True, help="Open the dashboard in a browser."),
    click.option("--no-webui", is_flag=True, help="Do not print the dashboard's link."),
]


def run_options(command: Command) -> Command:
    return reduce(lambda made, option: option(made), reversed(OPTIONS), command)


def plan_options(command: Command) -> Command:
    return reduce(lambda made, option: option(made), reversed(PLAN_OPTIONS), command)


def read_project_file(root: Path) -> dict[str, Any]:
    return own.checked(read_toml(root / own.NAME), str(root / own.NAME))


def inside(path: str) -> str:
    if not path or path.startswith("/") or ".." in Path(path).parts:
        raise Problem(Code.INVALID, f"{path!r} must be a path inside the project, from its root.")
    return path


@dataclass(frozen=True)
class Request:
    settings: Settings
    session: dict[str, Any]
    """The JSON of `models.sessions.NewSession`."""
    orders: Orders
    has_env_file: bool
    history: bool = False
    seed: Path | None = None

    @property
    def has_app(self) -> bool:
        return bool(self.session["launch"]["entry"] or self.session["launch"]["command"])


def locate(entry: str | None, chosen_root: str | None) -> tuple[Path, Path]:
    """The project's root, and the file or folder in it to start from."""
    target = Path(entry or ".").resolve()
    if not target.exists():
        raise Problem(Code.NOT_FOUND, f"{entry} is neither a file, a folder nor a command. See `reflexbox --help`.")
    root = Path(chosen_root).resolve() if chosen_root else find_root(target if target.is_dir() else target.parent)
    if entry and not target.is_relative_to(root):
        raise Problem(Code.INVALID, f"{entry} is not inside the root, {root}.")
    return root, target if target.is_relative_to(root) else root


def read_launch(entry: str | None, flags: dict[str, Any], *, needs_app: bool = True) -> tuple[Project, dict[str, Any]]:
    """The files to copy, and the JSON of a `models.sessions.Launch` as far as `PLAN_OPTIONS` decide it."""
    own.check(flags["toolchain"], flags["package"], {}, flags["service"])
    root, target = locate(entry, flags["root"])
    wide = is_too_wide(root) and not flags["root"]
    stated = {} if wide else read_project_file(root)
    command, here = flags["command"], Path.cwd()
    if target == root and not command and (entry or needs_app):
        command, target = stated.get("command"), root / inside(stated.get("entry", "."))
        entry = entry or stated.get("entry")
    if target.is_file() and not command:
        language_of_entry(target.name)
    if needs_app and not (entry or command):
        raise Problem(Code.INVALID, "Nothing to run. Name a file or a folder, or use --command.")
    name = target.relative_to(root).as_posix()
    launch = {
        "entry": name if entry else None,
        "command": command,
        "cwd": here.relative_to(root).as_posix() if here.is_relative_to(root) else ".",
        "setup": stated.get("setup") if flags["setup"] is None else flags["setup"],
        "image": flags["image"],
        "toolchains": list(flags["toolchain"]),
        "packages": list(flags["package"]),
    }
    if flags["service"] or flags["no_services"]:  # an older server knows neither
        launch |= {"services": list(flags["service"]), "no_services": flags["no_services"]}
    include = [inside(glob) for glob in (*stated.get("include", []), *flags["include"])]
    if stated.keys() - {"entry", "command", "setup", "include"}:  # the sandbox reads the others, even if git would not
        include.append(own.NAME)
    if target.is_file() and target.resolve().is_relative_to(root):
        include.append(name)
    return Project(root, include, only_included=wide), launch


def interpret(entry: str | None, args: list[str], flags: dict[str, Any]) -> Request:
    """What can be refused is refused here, before a server or a session is started."""
    if not flags["mcp"] and (flags["tools"] != "all" or flags["reply_within"]):
        raise Problem(Code.INVALID, "--tools and --reply-within are for --mcp.")
    settings = Settings.load(port=flags["port"], host=flags["host"], runtime=flags["runtime"])
    network.check_ports(flags["reach"], flags["publish"])
    project, launch = read_launch(entry, flags, needs_app=not flags["mcp"])
    try:
        node_args = shlex.split(flags["node_args"])
    except ValueError as error:
        raise Problem(Code.INVALID, f"--node-args: {error}.") from None
    session = {
        "name": (project.root / (launch["entry"] or launch["cwd"])).name or "app",
        "project": project_label(project.root),
        "grants": [grant for flag, (grants, _) in GRANT_FLAGS.items() if flags[_key(flag)] for grant in grants],
        "launch": launch | {"args": args, "node_args": node_args, "interactive": flags["interactive"]},
        "env": read_env(flags["env_file"], flags["env"]),
        "runtime": settings.runtime,
        "allow_hosts": flags["allow_host"],
        "reach": flags["reach"],
        "linked": True,
    }
    configs = [str(path.resolve()) for path in flags["mcp_config"] if read_servers(path)]
    orders = Orders(project, watch=flags["watch"], reach=flags["reach"], publish=flags["publish"], mcp_configs=configs)
    orders.pull_requests = flags["allow_pr"]
    return Request(settings, session, orders, bool(flags["env_file"]), flags["history"], flags["seed"])


def _key(flag: str) -> str:
    return flag.partition("--")[2].split()[0]


def read_env(files: list[Path], assignments: list[str]) -> dict[str, str]:
    """Nothing is expanded. A bare NAME takes its value from this shell."""
    given: list[tuple[str, str | None]] = []
    for file in files:
        from dotenv.parser import parse_stream

        for line in parse_stream(io.StringIO(read_text(file))):
            if line.error:
                raise Problem(Code.INVALID, f"{file}, line {line.original.line}: expected NAME=value.")
            if line.key:
                given.append((line.key, line.value))
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        given.append((name, value if equals else None))
    for name, known in given:
        if known is None and name not in os.environ:
            raise Problem(Code.INVALID, f"{name} has no value, and is not set in this shell. Write {name}=value.")
    return {name: os.environ[name] if value is None else value for name, value in given}
