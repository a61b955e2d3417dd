import click

from reflexbox.cli.changes import visible
from reflexbox.cli.connect import connect_to, session_argument


@click.command()
@session_argument
@click.option("--to", "name", metavar="CHECKPOINT", help="A name, a number, or `baseline`. By default the newest.")
def command(session: str | None, name: str | None) -> None:
    """Put a session's files back as they were at a checkpoint. Your own files are not touched."""
    client, session = connect_to(session)
    click.echo(visible(client.post(f"/sessions/{session}/rollback", {"name": name})["text"]))
