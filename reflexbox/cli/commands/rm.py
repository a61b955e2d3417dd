import sys
from contextlib import suppress

import click

from reflexbox.cli.changes import catch_up
from reflexbox.cli.connect import connect, find_session
from reflexbox.cli.starting import say
from reflexbox.cli.tables import moment
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import forget
from reflexbox.tokens import OWNER


@click.command()
@click.argument("names", nargs=-1, metavar="[SESSION]...")
@click.option(
    "--all", "everything", is_flag=True, help="All of yours, of every project. With the owner's token, everyone's."
)
@click.option("-f", "--force", is_flag=True, help="Do not ask, even if changes were never applied.")
@click.option("--purge", is_flag=True, help="Keep nothing for `reflexbox restore`.")
def command(names: tuple[str, ...], everything: bool, force: bool, purge: bool) -> None:
    """Remove sessions, with their files and logs. Unapplied changes can be restored for a time."""
    client = connect()
    if everything:
        whole_server = client.get("/me")["name"] == OWNER
        sessions = [item["id"] for item in client.get("/sessions") if whole_server or item["access"] == "own"]
    else:
        sessions = [find_session(client, name) for name in names or [None]]
    if sessions and not force and (warning := _warning(client, sessions, everything)):
        if not sys.stdin.isatty():
            raise Problem(Code.INVALID, f"{warning} Add --force.")
        click.confirm(f"{warning} Go on?", abort=True)
    for session in sessions:
        client.request("DELETE", f"/sessions/{session}", params={"keep": not purge})
        forget(session)
        click.echo(f"Removed {session}.")
    with suppress(Problem):  # an older server keeps nothing
        for kept in (item for item in client.get("/removed-sessions") if item["id"] in sessions):
            until = moment(kept["kept_until"])
            say(f"Until {until}, `reflexbox restore {kept['id']}` brings back its unapplied changes.")


def _warning(client: Client, sessions: list[str], everything: bool) -> str | None:
    if everything:
        return f"This would remove {len(sessions)} sessions, with any changes that were never applied."
    if unapplied := ", ".join(session for session in sessions if _has_changes(client, session)):
        return f"This would remove changes that were never applied, in {unapplied}. `reflexbox apply` keeps them."
    return None


def _has_changes(client: Client, session: str) -> bool:
    info = client.get(f"/sessions/{session}")
    if info["state"] in ("ready", "stopped"):
        with suppress(Problem):  # of a sandbox that will not wake, the last count is all that we know
            catch_up(client, session)
            changes = client.get(f"/sessions/{session}/changes")
            return bool(changes["files"] or changes.get("moved") or changes["left_out"])
    return bool(info["pending_changes"])
