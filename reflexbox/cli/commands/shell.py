import click

from reflexbox.cli.connect import connect_to, session_argument
from reflexbox.link.orders import revive_link


@click.command()
@session_argument
@click.option("-c", "--command", "line", help="Run this in place of an interactive shell.")
def command(session: str | None, line: str | None) -> int:
    """Open a terminal in the sandbox, and exit with its shell's code. Needs --shell."""
    from reflexbox.cli.terminal import attach

    client, session = connect_to(session)
    revive_link(client, session)
    return attach(client, session, line)
