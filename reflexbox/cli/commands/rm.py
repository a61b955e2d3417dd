import sys

import click

from reflexbox.cli.connect import connect, find_session
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import forget


@click.command()
@click.argument("names", nargs=-1, metavar="[SESSION]...")
@click.option("--all", "everything", is_flag=True, help="Every session, of every project.")
@click.option("-f", "--force", is_flag=True, help="Do not ask.")
def command(names: tuple[str, ...], everything: bool, force: bool) -> None:
    """Remove sessions, with their files and logs."""
    client = connect()
    if everything:
        sessions = [item["id"] for item in client.get("/sessions")]
    else:
        sessions = [find_session(client, name) for name in names or [None]]
    if everything and sessions and not force:
        if not sys.stdin.isatty():
            raise Problem(Code.INVALID, f"This would remove {len(sessions)} sessions for good. Add --force.")
        click.confirm(f"Remove {len(sessions)} sessions for good?", abort=True)
    for session in sessions:
        client.request("DELETE", f"/sessions/{session}")
        forget(session)
        click.echo(f"Removed {session}.")
