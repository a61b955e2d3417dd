import click

from reflexbox.cli.connect import connect_to, session_argument
from reflexbox.link.orders import revive_link


@click.command()
@session_argument
def command(session: str | None) -> None:
    """Move the baseline, which proofs compare with, to the session's files as they are now."""
    client, session = connect_to(session)
    revive_link(client, session)
    client.post(f"/sessions/{session}/baseline")
    click.echo("Proofs now compare with the files as they are.")
