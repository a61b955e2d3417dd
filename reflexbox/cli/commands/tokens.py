import json

import click

from reflexbox.cli.connect import connect, json_option
from reflexbox.cli.starting import say
from reflexbox.cli.tables import moment, print_table

user_option = click.option("--user", metavar="NAME", help="Another user's, for an administrator.")


@click.group()
def command() -> None:
    """List, create and revoke your tokens."""


@command.command("list")
@user_option
@json_option
def list_tokens(user: str | None, as_json: bool) -> None:
    """List tokens, newest first. Each signed-in browser and terminal has one."""
    tokens = connect().get("/tokens", user=user)
    if as_json:
        return click.echo(json.dumps(tokens))
    times = ("created_at", "used_at", "expires_at")
    rows = [(token["id"], token["name"], *(moment(token[name]) for name in times)) for token in tokens]
    return print_table([("ID", "NAME", "CREATED", "LAST USED", "EXPIRES"), *rows])


@command.command()
@click.argument("name")
@click.option("--days", type=float, help="How long it lasts. Your own never outlast the one that you use now.")
@user_option
@json_option
def create(name: str, days: float | None, user: str | None, as_json: bool) -> None:
    """Create a token, and print it. NAME says what it is for."""
    made = connect().request("POST", "/tokens", json={"name": name, "days": days}, params={"user": user})
    if not as_json:
        say(f"Token {made['id']} is shown only now. It expires: {moment(made['expires_at'])}.")
    click.echo(json.dumps(made) if as_json else made["token"])


@command.command()
@click.argument("token_id", metavar="ID")
def revoke(token_id: str) -> None:
    """Revoke a token, and end what is open with it."""
    connect().request("DELETE", f"/tokens/{token_id}")
    click.echo(f"Revoked {token_id}.")
