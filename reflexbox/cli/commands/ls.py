import json
import time

import click

from reflexbox.cli.connect import connect, json_option
from reflexbox.cli.tables import print_table
from reflexbox.models.sessions import SessionInfo


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List sessions, newest first."""
    listed = connect().get("/sessions")
    if as_json:
        return click.echo(json.dumps(listed))
    rows = [["ID", "NAME", "STATE", "GRANTS", "AGE", "OWNER", "PROJECT"]]
    for session in map(SessionInfo.model_validate, listed):
        grants, folder = ",".join(session.grants) or "-", session.project.partition(":")[2] or "-"
        rows.append(
            [session.id, session.name, _state(session), grants, _age(session.created_at), session.owner, folder]
        )
    if all(session["access"] == "own" for session in listed):
        rows = [[*row[:-2], row[-1]] for row in rows]
    return print_table(rows)


def _state(session: SessionInfo) -> str:
    if session.state != "ready":
        return session.state
    app = session.app
    return app.state + (f" ({app.exit_code})" if app.state == "exited" and app.exit_code is not None else "")


def _age(since: float) -> str:
    seconds = time.time() - since
    size, unit = next((pair for pair in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= pair[0]), (1, "s"))
    return f"{seconds // size:.0f}{unit}"
