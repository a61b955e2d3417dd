import json
import sys

import click

from reflexbox.cli.changes import fetch_patch, show, visible, warn_left_out
from reflexbox.cli.connect import connect, find_session, json_option, session_argument
from reflexbox.cli.main import NEGATIVE
from reflexbox.cli.starting import say
from reflexbox.link.orders import revive_link


@click.command()
@session_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@json_option
def command(session: str | None, yes: bool, as_json: bool) -> int:
    """Write a session's changes into your project, merged with your own edits: all of them, or none."""
    client = connect()
    session = find_session(client, session)
    changes = client.get(f"/sessions/{session}/changes")
    warn_left_out(changes)
    if not changes["files"]:
        click.echo(json.dumps({"files": [], "merged": []}) if as_json else "No changes to apply.")
        return 0
    revive_link(client, session)
    if not as_json:
        show(fetch_patch(client, session, changes))
        for proof in client.get(f"/sessions/{session}/proofs")[:1]:
            say(visible(f"{proof['verdict']}{', but edited since' if proof['stale'] else ''}: {proof['command']}"))
    asking = not yes and sys.stdin.isatty()
    if asking and not click.confirm("Apply these changes?", err=True):
        return NEGATIVE
    done = client.post(f"/sessions/{session}/changes/apply", {"state": changes["state"]})
    merged = f" Merged with your edits: {', '.join(done['merged'])}." if done["merged"] else ""
    said = (
        f"Applied: {', '.join(done['files'])}.{merged}" if done["files"] else "Your files have these changes already."
    )
    click.echo(json.dumps(done) if as_json else visible(said))
    return 0
