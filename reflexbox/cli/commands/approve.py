import json
import sys

import click

from reflexbox.cli import approving
from reflexbox.cli.connect import connect_to, json_option, session_argument
from reflexbox.cli.starting import say
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link


@click.command()
@session_argument
@click.option("--list", "listing", is_flag=True, help="Show the questions, and answer none.")
@click.option("--yes", metavar="ID", help="Approve this one without a prompt, even after a no.")
@click.option("--no", metavar="ID", help="Deny this one without a prompt.")
@json_option
def command(session: str | None, listing: bool, yes: str | None, no: str | None, as_json: bool) -> None:
    """Answer what waits for your yes, such as an install that the agent wants."""
    client, session = connect_to(session)
    waiting = [item for item in client.get(f"/sessions/{session}/approvals") if item["state"] in ("pending", "denied")]
    if as_json and not (yes or no):
        click.echo(json.dumps(waiting))
        return
    if not listing:
        revive_link(client, session)
    if yes or no:
        for named, approve in ((no, False), (yes, True)):
            if named:
                approving.decide(client, {"session_id": session, "id": named}, approve)
        return
    if not waiting:
        say("Nothing waits for your approval.")
    for approval in waiting:
        approving.show(approval)
        if not listing and sys.stdin.isatty():
            approving.decide(client, approval, approving.confirm())
    if waiting and not (listing or sys.stdin.isatty()):
        raise Problem(Code.INVALID, "There is no terminal to ask on. Answer with --yes ID or --no ID.")
