"""`reflexbox review`, and what follows one."""

import json
import math
import shutil
import sys
from pathlib import Path
from typing import Any, get_args

import click

from reflexbox.cli.changes import fetch_patch, show, visible
from reflexbox.cli.commands import apply
from reflexbox.cli.connect import connect, json_option
from reflexbox.cli.main import NEGATIVE, UNFINISHED
from reflexbox.cli.options import Request, read_project_file
from reflexbox.cli.reviews import following
from reflexbox.cli.reviews.scope import project_at, project_root, survey
from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import Orders, forget, revive_link
from reflexbox.link.project import project_label
from reflexbox.models.reviews import SEVERITIES, Agent, Finding, Replay, Review, ReviewSummary
from reflexbox.review import reports
from reflexbox.review.planning import tally
from reflexbox.settings import RuntimeName, Settings
from reflexbox.worker.settings import WorkerSettings


def _dollars(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("it must be a number of US dollars above 0.")
    return value


root_option = click.option("--root", type=click.Path(exists=True, file_okay=False), help="The project's folder.")
session_option = click.option("--session", "name", metavar="ID", help="The review. By default, the newest.")
budget_option = click.option("--budget", type=float, callback=_dollars, metavar="USD", help="A hard cap on the cost.")


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Review this file or folder.")
@click.option("--glob", "globs", multiple=True, metavar="GLOB", help="Review what matches, from the project's root.")
@click.option("--diff", "ref", metavar="REF", help="Review what has changed since this branch left REF.")
@click.option("--all", "everything", is_flag=True, help="Review the whole project.")
@click.option("--dry-run", is_flag=True, help="Only show the profile, the files and a cost estimate.")
@click.option("--shell", is_flag=True, help="Prove findings by running reproductions in throwaway sandboxes.")
@budget_option
@click.option("--fail-on", type=click.Choice(SEVERITIES, case_sensitive=False), help="Exit 1 on this or worse.")
@click.option(
    "--agent",
    type=click.Choice([*get_args(Agent), "auto"]),
    default="builtin",
    help="client leaves the model's part to an MCP client; auto does so when there is no key.",
)
@click.option("--setup", metavar="COMMAND", help="Install dependencies with this; '' installs none.")
@click.option("--image", help="Run reproductions on your own Debian or Ubuntu based image.")
@click.option("--runtime", type=click.Choice(get_args(RuntimeName)), help="local has no isolation.")
@root_option
@json_option
@click.pass_context
def command(ctx: click.Context, /, **flags: Any) -> int | None:
    """Review code, and prove what is found."""
    if ctx.invoked_subcommand:
        if given := [name for name in flags if ctx.get_parameter_source(name) != click.core.ParameterSource.DEFAULT]:
            raise Problem(Code.INVALID, f"Options go after `{ctx.invoked_subcommand}`; {given[0]} came before it.")
        return None
    narrowed = bool(flags["files"] or flags["globs"] or flags["ref"] is not None)
    if narrowed == flags["everything"] and (narrowed or not flags["dry_run"]):
        raise Problem(Code.INVALID, "Say what to review: either --all, or any of --file, --glob and --diff.")
    root = project_root(flags["root"])
    project = project_at(root)
    scope, plan = survey(project, flags["files"], flags["globs"], flags["ref"], flags["shell"])
    if flags["dry_run"]:
        rows = [*reports.plan_lines(plan), *(f"  {file}" for file in plan.files), reports.estimate_line(plan)]
        click.echo(plan.model_dump_json() if flags["as_json"] else visible("\n".join(rows)))
        return 0
    if not plan.files and flags["ref"] is None:
        raise Problem(Code.INVALID, f"Nothing to review. Skipped: {tally(plan.skipped)}.")
    following.sessions_folder(root)  # refuses a link before anything is spent
    settings = Settings.load(runtime=flags["runtime"])
    agent = _agent(flags["agent"], settings, needed=bool(plan.files))
    for line in reports.plan_lines(plan) + ([reports.estimate_line(plan)] if agent == "builtin" else []):
        say(visible(line))
    setup = read_project_file(root).get("setup") if flags["setup"] is None else flags["setup"]
    wanted = {name: flags[name] for name in ("shell", "budget", "fail_on")}
    wanted |= {"scope": scope.model_dump(), "agent": agent, "launch": {"setup": setup, "image": flags["image"]}}
    client = connect(settings)
    return _see_through(client, root, _start(client, settings, Orders(project), wanted), flags["as_json"])


def _agent(chosen: str, settings: Settings, *, needed: bool) -> str:
    has_key = settings.url or not WorkerSettings.load().lacks_key  # a team's server has its own
    if chosen == "builtin" and needed and not has_key:
        raise Problem(
            Code.UNAUTHORIZED,
            "A review needs ANTHROPIC_API_KEY. With no key, run /reflect in Claude Code, or try --dry-run.",
        )
    return ("builtin" if has_key else "client") if chosen == "auto" else chosen


def _start(client: Client, settings: Settings, orders: Orders, wanted: dict[str, Any]) -> Review:
    session = {
        "name": following.SESSION_NAME,
        "project": project_label(orders.project.root),
        "launch": {"setup": "", "entry": None, "command": None},  # only the forks, which run code, install anything
        "runtime": settings.runtime,
        "linked": True,
    }
    start = Start(client, Request(settings, session, orders, has_env_file=True), planned=False)
    with start.abandoned_on_failure():
        start.report(say)
        start.upload(prepare=wanted["shell"])
        review = Review.model_validate(client.post(f"/sessions/{start.session}/reviews", wanted))
    say(f"Review {review.id}" + (f": {start.url}" if sys.stderr.isatty() else ""))  # a CI log must not get the token
    return review


def _see_through(client: Client, root: Path, started: ReviewSummary, as_json: bool) -> int:
    if started.agent == "client" and started.active:
        return _hand_over(client, root, started, as_json)
    review = following.follow(client, root, started)
    following.rest(client, review)
    return following.conclude(root, review, as_json, review.fail_on)


def _hand_over(client: Client, root: Path, started: ReviewSummary, as_json: bool) -> int:
    review = following.fetch(client, started.id)
    following.write_folder(root, review)
    said = (
        f"Review {review.id} waits for an MCP client: get_review lists its tasks. Its session is {review.session_id}."
    )
    click.echo(review.model_dump_json() if as_json else said)
    return 0


def _open(root: str | None, name: str | None) -> tuple[Client, Path, Review]:
    client, folder = connect(), project_root(root)
    return client, folder, following.find_review(client, folder, name)


@command.command()
@click.argument("review", required=False)
@session_option
@root_option
@json_option
def status(review: str | None, name: str | None, root: str | None, as_json: bool) -> None:
    """Show how far a review is and what it has found, and bring its folder up to date."""
    client, folder, found = _open(root, review or name)
    if not as_json:
        following.Bars().show(found)
    following.conclude(folder, found, as_json, None)
    others = [f"{other.id} ({other.state})" for other in following.reviews_of(client, folder) if other.id != found.id]
    if others:
        say(f"Other reviews: {', '.join(others)}")


@command.command()
@click.argument("review", required=False)
@session_option
@budget_option
@root_option
@json_option
def resume(review: str | None, name: str | None, budget: float | None, root: str | None, as_json: bool) -> int:
    """Go on with a review that was cut short. Steps that are done are not paid for again."""
    client, folder, found = _open(root, review or name)
    resumed = client.post(f"/reviews/{found.id}/resume", {"budget": budget}) if found.state != "complete" else found
    return _see_through(client, folder, ReviewSummary.model_validate(resumed), as_json)


@command.command()
@session_option
@click.option("--auto", is_flag=True, help="Fix every finding that stands, without asking.")
@click.option("--finding", "findings", multiple=True, metavar="ID", help="Fix this one, without asking.")
@click.option("--apply", "applying", is_flag=True, help="Write the kept fixes into your project, without asking.")
@click.option("--proven-only", is_flag=True, help="Drop fixes that no reproduction can prove.")
@click.option("--rounds", type=click.IntRange(1, 10), default=3, help="How often one fix may be tried (3).")
@click.option("--test-command", metavar="COMMAND", help="Run the project's tests with this; '' runs none.")
@budget_option
@root_option
@json_option
@click.pass_context
def fix(ctx: click.Context, /, name: str | None, root: str | None, as_json: bool, **flags: Any) -> int:
    """Fix a review's findings, each in its own sandbox, and keep those that pass the checks."""
    client, folder, review = _open(root, name)
    chosen = _choose(review, flags["findings"], flags["auto"])
    revive_link(client, review.session_id)
    if chosen:
        wanted = {key: flags[key] for key in ("proven_only", "rounds", "test_command", "budget")}
        started = client.post(f"/reviews/{review.id}/fixes", wanted | {"findings": chosen})
        if started["agent"] == "client":
            return _hand_over(client, folder, ReviewSummary.model_validate(started), as_json)
        review = following.follow(client, folder, ReviewSummary.model_validate(started))
    following.write_folder(folder, review)
    tried = [(item, item.fix) for item in review.findings if item.fix and item.id.startswith(tuple(chosen))]
    rows = [f"{item.id}  {made.status:<8}  {item.title}: {_first_line(made.reason)}" for item, made in tried]
    click.echo(review.model_dump_json() if as_json else visible("\n".join(rows) or "Nothing to fix."))
    changes = client.get(f"/sessions/{review.session_id}/changes")
    if changes["files"] and flags["applying"] and as_json:
        client.post(f"/sessions/{review.session_id}/changes/apply", {"state": changes["state"]})
    elif changes["files"] and (flags["applying"] or (sys.stdin.isatty() and not (flags["auto"] or as_json))):
        ctx.invoke(apply.command, session=review.session_id, yes=flags["applying"])
    elif changes["files"]:
        if not as_json:
            show(fetch_patch(client, review.session_id, changes))
        say(f"Your files are unchanged. To take the fixes: reflexbox apply {review.session_id}")
    following.rest(client, review)
    statuses = {made.status for _, made in tried}
    return UNFINISHED if statuses & {"missed", "checking"} else NEGATIVE if "dropped" in statuses else 0


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _choose(review: Review, named: tuple[str, ...], auto: bool) -> list[str]:
    left = [finding for finding in review.standing if not (finding.fix and finding.fix.kept)]
    return list(named) or [finding.id for finding in left if auto or _agreed(finding)]


def _agreed(finding: Finding) -> bool:
    click.echo(visible(f"\n{reports.finding_line(finding)}\n{finding.explanation}"), err=True)
    try:
        return click.confirm("Fix it?", default=True, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise Problem(Code.INVALID, "There is nobody to ask. Add --auto, or name findings with --finding.") from None


@command.command()
@click.argument("finding")
@session_option
@click.option("--as-reviewed", is_flag=True, help="Run it on the files that were reviewed, not on today's.")
@root_option
@json_option
def replay(finding: str, name: str | None, as_reviewed: bool, root: str | None, as_json: bool) -> int:
    """Run a finding's reproduction in a fresh sandbox. Exits 1 while it still shows the defect."""
    client, _, review = _open(root, name)
    revive_link(client, review.session_id)
    path = f"/reviews/{review.id}/findings/{finding}/replay"
    done = Replay.model_validate(client.request("POST", path, params={"as_reviewed": as_reviewed}))
    following.rest(client, review)
    verdict = f"{done.outcome.output}\n{'REPRODUCED' if done.reproduced else 'NOT REPRODUCED'}: {done.reason}"
    click.echo(done.model_dump_json() if as_json else visible(verdict.lstrip()))
    return NEGATIVE if done.reproduced else 0


@command.command()
@session_option
@click.option("-f", "--force", is_flag=True, help="Also those at work, or with fixes that were never applied.")
@root_option
@json_option
def clean(name: str | None, force: bool, root: str | None, as_json: bool) -> None:
    """Remove this project's reviews, or one, with their sandboxes and folders."""
    client, folder = connect(), project_root(root)
    known = {review.id: review for review in following.reviews_of(client, folder)}
    written = following.sessions_folder(folder)
    on_disk = {manifest.parent.name for manifest in written.glob("*/manifest.json")}
    names = sorted(found for found in {*known, *on_disk} if found.startswith(name or ""))
    if name and len(names) != 1:
        raise Problem(Code.NOT_FOUND, f"{'More than one' if names else 'No'} review starts with {name}.")
    removed = [each for each in names if each not in known or _remove(client, known[each], force)]
    for each in on_disk.intersection(removed):
        shutil.rmtree(written / each)
    click.echo(json.dumps(removed) if as_json else f"Removed: {', '.join(removed) or 'nothing'}.")


def _remove(client: Client, review: ReviewSummary, force: bool) -> bool:
    session = client.get(f"/sessions/{review.session_id}")
    own = session["name"] == following.SESSION_NAME
    if not force and (review.active or (own and session["pending_changes"])):
        why = "it is at work" if review.active else "its fixes were never applied"
        say(f"Kept {review.id}, since {why}. --force removes it.")
        return False
    client.request("DELETE", f"/reviews/{review.id}")
    if own and not client.get("/reviews", session=review.session_id):
        client.request("DELETE", f"/sessions/{review.session_id}")
        forget(review.session_id)
    return True
