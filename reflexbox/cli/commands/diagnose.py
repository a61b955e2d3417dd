import json
import shlex
from typing import TextIO

import click

from reflexbox.cli.connect import connect_to, json_option
from reflexbox.link.orders import revive_link

SYMPTOMS = ("stuck", "slow", "growing", "fails")


@click.command()
@click.argument("words", nargs=-1, metavar="[SESSION] stuck|slow|growing|fails [-- COMMAND]")
@click.option("--passing", metavar="COMMAND", help="With `fails`: a like command that works, to compare with.")
@click.option("--seconds", type=click.FloatRange(0, 600), help="How long to watch. A command is then killed.")
@click.option("--save", type=click.File("w", lazy=True), help="Write the raw samples to this file, as JSON.")
@json_option
def command(
    words: tuple[str, ...], passing: str | None, seconds: float | None, save: TextIO | None, as_json: bool
) -> None:
    """Say why the app, or a command, hangs, crawls, grows or fails. A command needs --shell.

    A COMMAND of one word is a line for bash, and so may hold pipes.
    """
    at = next((index for index, word in enumerate(words[:2]) if word in SYMPTOMS), None)
    if at is None:
        raise click.UsageError(f"Name a symptom: {', '.join(SYMPTOMS)}.")
    rest = words[at + 1 :]
    line = shlex.join(rest) if len(rest) > 1 else next(iter(rest), None)
    client, session = connect_to(words[0] if at else None)
    revive_link(client, session)
    reply = client.call(session, "diagnose", symptom=words[at], command=line, passing=passing, seconds=seconds)
    click.echo(json.dumps(reply._asdict()) if as_json else reply.text)
    if save and reply.data["id"]:
        json.dump(client.get(f"/sessions/{session}/diagnoses/{reply.data['id']}"), save)
