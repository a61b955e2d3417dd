import json
from dataclasses import replace

import click

from reflexbox.cli.connect import connect_to, json_option, session_argument, session_link
from reflexbox.link.orders import Orders, revive_link


@click.command()
@session_argument
@click.option("--name", help="What `reflexbox ls` calls it.")
@json_option
def command(session: str | None, name: str | None, as_json: bool) -> None:
    """Make a new session from a session's files as they are now. Its app is not started."""
    client, original = connect_to(session)
    orders = Orders.load(original)
    made = client.post(f"/sessions/{original}/fork", {"name": name, "linked": bool(orders)})["id"]
    if orders:
        replace(orders, publish=[]).save(made)  # the original holds those ports
        revive_link(client, made)
    url = session_link(client, made)
    click.echo(json.dumps({"id": made, "url": url}) if as_json else f"Session {made}: {url}")
