import json

import click

from reflexbox.cli.connect import connect_to, json_option, session_argument
from reflexbox.cli.tables import print_table


@click.command()
@session_argument
@click.option("--view", multiple=True, metavar="USER", help="Let them read its logs, source, changes and chats.")
@click.option("--control", multiple=True, metavar="USER", help="Let them also use its tools and its agent.")
@click.option("--remove", multiple=True, metavar="USER", help="Stop sharing it with them.")
@json_option
def command(session: str | None, view: list[str], control: list[str], remove: list[str], as_json: bool) -> None:
    """Share a session with colleagues. With no option, show whom it is shared with."""
    client, session = connect_to(session)
    path = f"/sessions/{session}/shares"
    for user in remove:
        client.request("DELETE", f"{path}/{user}")
    for access, users in (("view", view), ("control", control)):
        for user in users:
            client.request("PUT", f"{path}/{user}", json={"access": access})
    shares, link = client.get(path), f"{client.url}/#/sessions/{session}"
    if as_json:
        click.echo(json.dumps({"url": link, "shares": shares}))
    elif shares:
        print_table([("USER", "MAY"), *((share["user"], share["access"]) for share in shares)])
        click.echo(f"\nThis link is safe to pass on: {link}")
    else:
        click.echo(f"Session {session} is private.")
