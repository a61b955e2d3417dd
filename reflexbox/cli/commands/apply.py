import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from reflexbox.cli.branching import Branching, branch_option, pr_option, propose, tell
from reflexbox.cli.changes import catch_up, fetch_patch, from_root, show, visible, warn_left_out
from reflexbox.cli.connect import connect, connect_to, find_session, json_option, session_argument
from reflexbox.cli.main import NEGATIVE
from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.files.trees import readable
from reflexbox.link.applies import OwnFolder, applied_to
from reflexbox.link.orders import Orders, revive_link


@click.command()
@session_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--undo", is_flag=True, help="Take back this project's last apply. Its changes are then pending again.")
@click.option("--only", multiple=True, metavar="PATH", help="Only this file or folder. The rest stays pending.")
@branch_option
@pr_option
@click.option("-m", "--message", help="With --branch or --pr: the title, and after a blank line the cause.")
@click.option("--state", help="Only if the changes are still those that `diff --json` gave with this state.")
@json_option
def command(
    session: str | None,
    yes: bool,
    undo: bool,
    only: tuple[str, ...],
    branch: str | None,
    pr: bool,
    message: str | None,
    state: str | None,
    as_json: bool,
) -> int:
    """Write a session's changes into your project, merged with your own edits: all of them, or none."""
    committing = branch is not None or pr
    if undo and (only or committing):
        raise Problem(Code.INVALID, "--undo takes back a whole apply, so it goes without --only, --branch and --pr.")
    if message is not None and not committing:
        raise Problem(Code.INVALID, "--message is for a commit. Add --branch or --pr.")
    if undo:
        return _undo(session, as_json)
    client, session = connect_to(session)
    paths = from_root(session, only) or None
    branching = Branching(_own(session).project.root, branch, pr) if committing else None
    catch_up(client, session)
    changes = client.get(f"/sessions/{session}/changes")
    if state not in (None, changes["state"]):
        raise Problem(Code.CONFLICT, "Nothing was applied: the changes are no longer those shown. Look again.")
    warn_left_out(changes)
    if not changes["files"]:
        click.echo(json.dumps({"files": [], "merged": []}) if as_json else "No changes to apply.")
        return 0
    revive_link(client, session)
    proof = next(iter(client.get(f"/sessions/{session}/proofs") if branching or not as_json else ()), None)
    if not as_json:
        show(fetch_patch(client, session, changes, paths))
        if proof:
            doubt = ", but edited since" if proof["stale"] else ", with all of the changes" if paths else ""
            say(visible(f"{proof['verdict']}{doubt}: {proof['command']}"))
            for change in (proof.get("checks") or {}).get("altered", ()):
                say(visible(f"It alters a test, which is for you to judge: {change['path']}"))
    asking = not yes and sys.stdin.isatty()
    if branching:
        proposal = propose(client, session, changes, paths, proof, message)
        if asking:
            click.echo(proposal.body() if pr else proposal.message(), err=True)
        if asking and not click.confirm("Push this, and open a pull request?" if pr else "Commit this?", err=True):
            return NEGATIVE
        wanted = {"base": changes["base"], "state": changes["state"], "only": paths}
        made = branching.deliver(client, session, wanted, proposal)
        click.echo(json.dumps(made) if as_json else tell(made))
        return 0
    if asking and not click.confirm("Apply these changes?", err=True):
        return NEGATIVE
    done = _apply(client, session, {"state": changes["state"]} | ({"only": paths} if paths else {}))
    merged = f" Merged with your edits: {', '.join(done['merged'])}." if done["merged"] else ""
    said = (
        f"Applied: {', '.join(done['files'])}.{merged}" if done["files"] else "Your files have these changes already."
    )
    click.echo(json.dumps(done) if as_json else visible(said))
    if done["files"] and not as_json:
        say("`reflexbox apply --undo` takes it back.")
    return 0


def _apply(client: Client, session: str, wanted: dict[str, Any]) -> Any:
    """If the link or the server dies meanwhile, the project's own journal tells how it ended."""
    orders = Orders.load(session)
    before = orders and orders.project.folder.newest()
    try:
        return client.post(f"/sessions/{session}/changes/apply", wanted)
    except Problem as problem:
        if not orders or problem.code != Code.UNAVAILABLE or problem.message.startswith("Nothing was applied"):
            raise
        if (newest := orders.project.folder.newest()) == before or not newest:
            cause = problem.message.partition(". ")[0].rstrip(".")
            raise Problem(problem.code, f"{cause}. Nothing was applied: your files are as they were.") from None
    for pause in (0, 0.2, 1):  # a server that is dying drops its connections before its lock
        time.sleep(pause)
        with suppress(Problem):  # the next sync does it too
            revive_link(client := connect(), session)
            client.post(f"/sessions/{session}/sync")
            break
    return {"files": list(map(readable, orders.project.folder.files_of(newest))), "merged": []}


def _own(session: str) -> Orders:
    if orders := Orders.load(session):
        return orders
    raise Problem(Code.NOT_FOUND, f"Session {session} did not begin on this machine.")


def _undo(session: str | None, as_json: bool) -> int:
    """It needs neither the session nor a server."""
    if session:
        folder = _own(session := find_session(connect(), session)).project.folder
    else:
        here = Path.cwd()
        folder = applied_to(here) or OwnFolder(here)
    undone = folder.undo(session)
    files, edited = list(map(readable, undone.files)), list(map(readable, undone.edited))
    with suppress(Problem):  # the session hears of it at its next sync
        if Orders.load(undone.session):
            catch_up(connect(), undone.session)
    if as_json:
        click.echo(json.dumps({"files": files, "edited": edited, "originals": str(undone.originals)}))
    elif files or not edited:
        click.echo(visible(f"Undone: {', '.join(files)}.") if files else "Your files were as before the apply already.")
    if edited:
        say(visible(f"Edited since the apply, so left alone: {', '.join(edited)}."))
        say(visible(f"What the apply replaced is in {undone.originals}"))
    return NEGATIVE if edited else 0
