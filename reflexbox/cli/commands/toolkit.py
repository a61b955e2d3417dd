import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from reflexbox.cli import hook as claude_hook
from reflexbox.cli.connect import connect, connect_to, find_session, json_option, session_argument
from reflexbox.errors import Code, Problem
from reflexbox.local_server import private_file
from reflexbox.sandbox.guard import verdicts
from reflexbox.settings import data_dir
from reflexbox.toolkit import claude_code, manifest, records


@click.group()
def command() -> None:
    """The curated shell tools, and the guard that makes them a habit."""


@command.command()
def hook() -> None:
    """Be Claude Code's PreToolUse hook: JSON in, JSON out."""
    claude_hook.main()


@command.command()
@click.option("--tools", is_flag=True, help="Also install the tools that are missing.")
def install(tools: bool) -> None:
    """Add the hook, a CLAUDE.md section, a memory note and a skill to your own Claude Code."""
    click.echo("\n".join(claude_code.install(Path.cwd())) or "Already installed.")
    for line in _install_lines():
        click.echo(f"{'Running' if tools else 'To add missing tools'}: {shlex.join(line)}")
        if tools and subprocess.call(line):
            raise Problem(Code.UNAVAILABLE, "Installing the tools failed. The hook works without them.")


@command.command()
def uninstall() -> None:
    """Take out all that install added."""
    click.echo("\n".join(claude_code.uninstall()) or "Not installed.")


@command.command()
@session_argument
def verify(session: str | None) -> int:
    """Check that each tool is on this machine; or, given a session with --shell, run its example there."""
    client = connect() if session else None
    found = client and find_session(client, session)
    missing = 0
    for entry in manifest.entries():
        if client and found:
            trial = f'cd "$(mktemp -d)" && {{ {entry.example}; }} # raw'
            works = entry.shows in client.call(found, "exec_shell", command=trial).text
        else:
            works = bool(shutil.which(entry.command))
        missing += not works
        click.echo(f"{'ok' if works else 'MISSING':<9}{entry.command:<10}instead of {entry.replaces}")
    for line in [] if session else _install_lines():
        click.echo(f"To add missing tools: {shlex.join(line)}")
    return int(missing > 0)


@command.command()
@click.argument("name", required=False)
@click.argument("action", required=False, type=click.Choice(verdicts.ACTIONS))
def rules(name: str | None, action: str | None) -> None:
    """List the guard's rules, or give one another action."""
    try:
        actions = records.chosen_actions()
    except ValueError as error:
        raise Problem(Code.INVALID, f"{records.path_of(records.ACTIONS_FILE)}: {error}.") from None
    names = [rule["name"] for rule in verdicts.rules({})]
    if name and name not in names:
        raise Problem(Code.NOT_FOUND, f"There is no rule {name}. There are: {', '.join(names)}.")
    if name and action:
        actions[name] = action
        private_file(records.ACTIONS_FILE).write_text(json.dumps(actions, indent=2))
    for rule in verdicts.rules(actions):
        if name in (None, rule["name"]):
            click.echo(f"{rule['name']:<20}{rule['action']:<8}{rule['tool']} instead of {', '.join(rule['commands'])}")


@command.command()
@session_argument
@click.option("--clear", is_flag=True, help="Forget it.")
def note(session: str | None, clear: bool) -> None:
    """Print what the agent remembers about a project."""
    client, session = connect_to(session)
    path = f"/sessions/{session}/note"
    if clear:
        client.request("PUT", path, json={"text": ""})
    click.echo(client.get(path)["text"] or "The note is empty.")


@command.command()
@json_option
def stats(as_json: bool) -> None:
    """Count the guard's decisions on this machine."""
    decisions: Counter[str] = Counter(dict.fromkeys(("block", "advise", "raw", "allow"), 0))
    suggested: Counter[str] = Counter()
    absent: Counter[str] = Counter()
    for path in data_dir().glob(f"{records.TELEMETRY_FILE}*"):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                decisions[record["decision"]] += 1
                if record["tool"]:
                    (suggested if record["on_path"] else absent)[record["tool"]] += 1
    counts = {"decisions": decisions, "suggested": suggested, "not_on_path": absent}
    if as_json:
        return click.echo(json.dumps(counts))
    rows = (
        f"{title}: {', '.join(f'{key} {n}' for key, n in tally.items()) or 'none'}" for title, tally in counts.items()
    )
    return click.echo("\n".join(rows))


def _install_lines() -> list[list[str]]:
    missing = [entry for entry in manifest.entries() if not shutil.which(entry.command)]
    if sys.platform == "darwin":
        system, packages = ["brew", "install"], {entry: entry.brew for entry in missing}
    else:
        system = [*(["sudo"] if os.getuid() else []), "apt-get", "install", "--yes"]
        packages = {entry: entry.package if entry.source == "apt" else None for entry in missing}
    named = sorted({package for package in packages.values() if package})
    by_pipx = [entry.package for entry in missing if not packages[entry] and entry.source == "pip"]
    return ([[*system, *named]] if named else []) + [["pipx", "install", package] for package in by_pipx]
