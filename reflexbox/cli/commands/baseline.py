import click

from reflexbox.cli.connect import connect, find_session, session_argument
from reflexbox.link.orders import revive_link


@click.command()
@session_argument
def command(session: str | None) -> None:
    """Move the baseline, which proofs compare with, to the session's files as they are now."""
    client = connect()
    session = find_session(client, session)
    revive_link(client, session)
    client.post(f"/sessions/{session}/baseline")
    click.echo("Proofs now compare with the files as they are.")
