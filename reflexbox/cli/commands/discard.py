import json

import click

from reflexbox.cli.changes import catch_up, from_root, visible
from reflexbox.cli.connect import connect_to, json_option


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--session", metavar="ID", help="By default, this project's newest.")
@json_option
def command(paths: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Drop a session's changes to these files or folders. Your own files are not touched."""
    client, session = connect_to(session)
    catch_up(client, session)
    done = client.post(f"/sessions/{session}/changes/discard", {"paths": from_root(session, paths)})
    said = f"Discarded: {', '.join(done['files'])}. `reflexbox rollback --to {done['undo']}` brings it back."
    click.echo(json.dumps(done) if as_json else visible(said))
