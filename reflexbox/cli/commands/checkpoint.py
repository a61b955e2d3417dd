import json
import time

import click

from reflexbox.cli.changes import visible
from reflexbox.cli.connect import connect_to, json_option, session_argument
from reflexbox.models.changes import Checkpoint


@click.command()
@session_argument
@click.option("--name", help="A name to roll back to.")
@click.option("--list", "listing", is_flag=True, help="List the checkpoints, newest first, and make none.")
@json_option
def command(session: str | None, name: str | None, listing: bool, as_json: bool) -> None:
    """Remember a session's files as they are now."""
    client, session = connect_to(session)
    path = f"/sessions/{session}/checkpoints"
    answer = client.get(path) if listing else client.post(path, {"name": name})
    if as_json:
        return click.echo(json.dumps(answer))
    if not listing:
        return click.echo(f"Made checkpoint {Checkpoint(**answer).label}.")
    rows = [
        f"{time.strftime('%F %T', time.localtime(item.created_at))}  {item.changes:>3} changed  {visible(item.label)}"
        for item in map(Checkpoint.model_validate, answer)
    ]
    return click.echo("\n".join(rows) or "No checkpoints yet.")
