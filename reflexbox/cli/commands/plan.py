"""`reflexbox plan`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from reflexbox.cli import planning
from reflexbox.cli.connect import connect, find_session, json_option
from reflexbox.cli.main import NEGATIVE
from reflexbox.cli.options import locate, plan_options, read_launch
from reflexbox.cli.starting import say
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import label_of
from reflexbox.link.project import project_label
from reflexbox.plan import own, saving, showing
from reflexbox.plan.model import Plan
from reflexbox.settings import read_text


@click.command()
@click.argument("entry", default=".")
@plan_options
@click.option("--session", metavar="ID", help="Show this session's plan, with the changes that were approved.")
@click.option("--save", is_flag=True, help="Write the plan to the project's reflexbox.toml.")
@json_option
def command(entry: str, session: str | None, save: bool, as_json: bool, **flags: Any) -> int:
    """Show how the project would be set up, started and tested, and why. It runs nothing.

    Exits with 1 if it finds no start, or cannot read a manifest.
    """
    if session:
        root = locate(entry, flags["root"])[0]
        plan = _of_session(session, root if save else None)
    else:
        project, launch = read_launch(entry, flags)
        root, plan = project.root, planning.plan_of(project.root, project.files(), launch)
    click.echo(json.dumps(asdict(plan)) if as_json else "\n".join(showing.whole(plan)))
    if save:
        path = root / own.NAME
        if path.is_symlink():
            raise Problem(Code.DENIED, f"{path} is a link, so the plan is not written to it.")
        path.write_text(saving.merged(read_text(path) if path.exists() else "", saving.keys(plan)), encoding="utf-8")
        say(f"Saved in {path}")
    return NEGATIVE if plan.trouble or plan.unreadable else 0


def _of_session(prefix: str, root: Path | None) -> Plan:
    from pydantic import TypeAdapter

    client = connect()
    session = client.get(f"/sessions/{find_session(client, prefix)}")
    if root and label_of(session) != project_label(root):
        raise Problem(Code.INVALID, f"Session {session['id']} is not of {root}. Save its plan in its own project.")
    return TypeAdapter(Plan).validate_python(client.call(session["id"], "get_plan").data)
