"""`reflexbox services`."""

import json
from pathlib import Path

import click

from reflexbox.cli.connect import connect_to, json_option, session_argument
from reflexbox.cli.options import DUMP
from reflexbox.cli.starting import seed
from reflexbox.errors import Code, Problem
from reflexbox.plan.showing import one_line


@click.command()
@session_argument
@click.option("--log", "logged", metavar="NAME", help="Print the end of this service's log.")
@click.option("--seed", "dump", type=DUMP, metavar="FILE", help="Load this dump first.")
@json_option
def command(session: str | None, logged: str | None, dump: Path | None, as_json: bool) -> None:
    """Show a session's databases and queues, with their tables."""
    client, session = connect_to(session)
    if dump:
        seed(client, session, dump)
    if not (logged or as_json):
        click.echo("\n".join(map(one_line, client.call(session, "query_database").text.splitlines())))
        return
    found = client.get(f"/sessions/{session}/services", lines=5000 if logged else 50)
    logs = {each["name"]: each["log"] for each in found["services"]}
    if logged and logged not in logs:
        raise Problem(Code.NOT_FOUND, f"There is no service {logged}. The session has: {', '.join(logs) or 'none'}.")
    click.echo("\n".join(map(one_line, logs[logged].expandtabs().splitlines())) if logged else json.dumps(found))
