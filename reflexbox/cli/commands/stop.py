import click

from reflexbox.cli.connect import connect_to, session_argument


@click.command()
@session_argument
def command(session: str | None) -> None:
    """Stop a session. Its files and logs are kept."""
    client, session = connect_to(session)
    stopped = client.post(f"/sessions/{session}/stop")
    click.echo(f"Stopped {stopped['id']}.")
