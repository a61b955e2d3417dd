import json
from typing import Any

import click

from reflexbox.cli.connect import connect, json_option
from reflexbox.cli.starting import say
from reflexbox.cli.tables import print_table


@click.group()
def command() -> None:
    """List the server's users and, as an administrator, change them."""


@command.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Make them an administrator.")
@click.option("--no-token", is_flag=True, help="They will use single sign-on, and NAME is their email address.")
@json_option
def add(name: str, admin: bool, no_token: bool, as_json: bool) -> None:
    """Add a user, and print their first token."""
    wanted = {"name": name, "role": "admin" if admin else "member"}
    added = connect().request("POST", "/users", json=wanted, params={"token": not no_token})
    if as_json:
        click.echo(json.dumps(added))
    elif no_token:
        click.echo(f"Added {added['name']}.")
    else:
        say(f"Added {added['name']}. This token is shown only now; they give it to `reflexbox login URL --token`.")
        click.echo(added["token"])


@command.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List users."""
    users = connect().get("/users")
    if as_json:
        return click.echo(json.dumps(users))
    rows = [(user["name"], user["role"], "disabled" if user["disabled"] else "active") for user in users]
    return print_table([("NAME", "ROLE", "STATE"), *rows])


@command.command()
@click.argument("name")
@click.argument("role", type=click.Choice(["admin", "member"]))
def role(name: str, role: str) -> None:
    """Change a user's role."""
    click.echo(f"{_change(name, role=role)} is {'an administrator' if role == 'admin' else 'a member'}.")


@command.command()
@click.argument("name")
def disable(name: str) -> None:
    """Shut a user out at once. Their tokens are revoked, and their sessions kept."""
    click.echo(f"Disabled {_change(name, disabled=True)}.")


@command.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let a disabled user in again."""
    click.echo(f"Enabled {_change(name, disabled=False)}. They need a new token, or single sign-on.")


def _change(name: str, **change: Any) -> str:
    return str(connect().request("PATCH", f"/users/{name}", json=change)["name"])
