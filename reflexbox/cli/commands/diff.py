import json
import sys

import click

from reflexbox.cli.changes import catch_up, fetch_patch, show, warn_left_out
from reflexbox.cli.connect import connect_to, json_option, session_argument


@click.command()
@session_argument
@click.option("--baseline", is_flag=True, help="Everything since the session began, your own edits included.")
@click.option("--checkpoint", metavar="CHECKPOINT", help="The changes that a checkpoint holds, by its name or number.")
@json_option
def command(session: str | None, baseline: bool, checkpoint: str | None, as_json: bool) -> None:
    """Print the changes that are not applied yet, as a patch for `git apply`."""
    client, session = connect_to(session)
    catch_up(client, session)
    wanted = {"checkpoint": checkpoint} if checkpoint else {"since": "baseline" if baseline else "sync"}
    changes = client.get(f"/sessions/{session}/changes", **wanted)
    if as_json:
        return click.echo(json.dumps(changes))
    warn_left_out(changes)
    patch = fetch_patch(client, session, changes)
    return show(patch) if sys.stdout.isatty() else click.echo(patch, nl=False)
