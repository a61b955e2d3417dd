import click

from reflexbox.cli.connect import connect, find_session, session_argument


@click.command()
@session_argument
def command(session: str | None) -> None:
    """Stop a session. Its files and logs are kept."""
    client = connect()
    stopped = client.post(f"/sessions/{find_session(client, session)}/stop")
    click.echo(f"Stopped {stopped['id']}.")
