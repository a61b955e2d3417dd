import click

from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.settings import LOGIN_FILE, data_dir, stored_login


@click.command()
def command() -> None:
    """Forget the sign-in, so that commands use this machine's server again.

    A token that `reflexbox login` made is revoked. One that you pasted stays valid.
    """
    try:
        login = stored_login()
    except Problem:
        login = {}
    (data_dir() / LOGIN_FILE).unlink(missing_ok=True)
    if not login:
        return click.echo("You are not signed in.")
    try:
        Client(login["url"], login["token"]).request("POST", "/sign-out", timeout=10)
    except Problem as problem:
        if problem.code != Code.UNAUTHORIZED:
            say(f"The token is forgotten here, but was not revoked. {problem.message}")
    return click.echo(f"Signed out of {login['url']}.")
