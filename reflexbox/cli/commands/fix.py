"""`reflexbox fix`: from an error report to a branch with its proof."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from reflexbox.cli import fixing
from reflexbox.cli.branching import Branching, branch_option, pr_option
from reflexbox.cli.commands.review import budget_option
from reflexbox.cli.connect import connect, find_session, json_option
from reflexbox.cli.options import Request, interpret, locate, run_options
from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import Orders, label_of, revive_link
from reflexbox.link.project import project_label
from reflexbox.link.repository import ask_git
from reflexbox.models.fixes import MAX_ATTEMPTS, MAX_REPORT, FixDetails
from reflexbox.settings import Settings
from reflexbox.worker.settings import WorkerSettings

_RUN = click.command()(run_options(lambda: None))
NOT_FOR_A_FIX = {
    *("write", "shell", "debug", "inject", "eval", "dev", "inspect", "full", "watch", "interactive", "publish"),
    *("mcp", "mcp_config", "tools", "reply_within", "detach", "as_json", "port", "host", "open", "no_webui"),
}
SETTING_UP = [option for option in _RUN.params if option.name not in NOT_FOR_A_FIX]
"""The options of a run that say how the project is brought up."""


@click.command()
@click.argument("file", required=False, type=click.File("rb"))
@click.option("--text", metavar="WORDS", help="The report itself, in place of a file.")
@click.option("--crash", type=click.IntRange(0), is_flag=False, flag_value=0, metavar="[ID]", help="A session's crash.")
@click.option("--session", metavar="ID", help="Work in this session, and not in a new one.")
@click.option("--resume", is_flag=True, help="Go on with the newest fix, or make the branch of one that is proven.")
@click.option("--attempts", type=click.IntRange(1, MAX_ATTEMPTS), default=1, help="Race fixes, and keep the smallest.")
@budget_option
@click.option("--suite", metavar="COMMAND", help="Run the project's tests with this; '' runs none.")
@branch_option
@pr_option
@json_option
def command(file: BinaryIO | None, session: str | None, resume: bool, as_json: bool, **flags: Any) -> int:
    """Reproduce a reported error as a test, fix it, prove that, and commit both on a new branch.

    FILE, or - for stdin, holds a traceback, a CI log, JUnit XML, a Sentry event or plain words. Exits with 0 if the fix
    is proven, 1 if the error is not reproduced or not fixed, and 3 if it could not finish.
    """
    sources = [file, flags["text"], flags["crash"], resume or None]
    if not any(source is not None for source in sources) and not sys.stdin.isatty():
        file = sources[0] = sys.stdin.buffer
    if sum(source is not None for source in sources) != 1:
        raise Problem(Code.INVALID, "Give one of: a report's FILE, - for stdin, --text, --crash or --resume.")
    report = _read(file) if file else flags["text"]
    if report is not None and not report.strip():
        raise Problem(Code.INVALID, "The report is empty.")
    settings = Settings.load(runtime=flags["runtime"])
    if not (resume or settings.url) and WorkerSettings.load().lacks_key:
        raise Problem(Code.UNAUTHORIZED, "A fix needs ANTHROPIC_API_KEY. With no key, an MCP client has start_fix.")
    wanted = {name: flags[name] for name in ("crash", "attempts", "budget", "suite")} | {"report": report}
    if report is not None and not session:
        request = _request(flags)
        branching = _branching(request.orders.project.root, flags)
        fix = _start(client := connect(settings), request, wanted)
    else:
        client = connect(settings)
        session = find_session(client, session) if session else _likeliest(client, flags["root"], resume)
        orders = Orders.load(session)
        branching = _branching(orders.project.root if orders else locate(None, flags["root"])[0], flags, resume)
        revive_link(client, session)
        fix = _resume(client, session, flags["budget"]) if resume else fixing.start(client, session, wanted)
    client, fix = fixing.follow(client, fix)
    unrelated = [Path(file.name).resolve()] if file else []
    try:
        made = fixing.deliver(client, fix, branching, unrelated)
    finally:
        fixing.rest(client, fix)
        if not as_json:
            fixing.tell(fix)
    return fixing.conclude(fix, made, as_json)


def _read(file: BinaryIO) -> str:
    """A log holds whatever its programs printed, so a stray byte is no reason to refuse it."""
    if len(data := file.read(MAX_REPORT + 1)) > MAX_REPORT:
        raise Problem(Code.TOO_LARGE, f"A report may have {MAX_REPORT >> 20} MB. Cut it down, as with `tail -c 1M`.")
    if b"\0" in data[:200]:
        raise Problem(Code.INVALID, "The report is not UTF-8 text. Save it as UTF-8 and try again.")
    return data.decode("utf-8-sig", errors="replace")


def _branching(root: Path, flags: dict[str, Any], resuming: bool = False) -> Branching | None:
    """Outside a repository the fix stays in its session, unless a branch was asked for."""
    if flags["branch"] is None and not flags["pr"] and not ask_git(root, "rev-parse", "--verify", "HEAD"):
        return None
    branching = Branching(root, flags["branch"], flags["pr"])
    if flags["branch"] and not resuming and branching.repository.tip(flags["branch"]):
        raise Problem(Code.INVALID, f"There is a branch {flags['branch']} already. Name another with --branch.")
    return branching


def _request(flags: dict[str, Any]) -> Request:
    usual = _RUN.make_context("run", []).params
    request = interpret(flags["root"] or str(locate(None, None)[0]), [], usual | flags | {"write": True, "shell": True})
    request.session["name"] = fixing.SESSION_NAME
    return request


def _start(client: Client, request: Request, wanted: dict[str, Any]) -> FixDetails:
    start = Start(client, request)
    with start.abandoned_on_failure():
        start.report(say)
        start.upload()
        return fixing.start(client, start.session, wanted)


def _likeliest(client: Client, root: str | None, resume: bool) -> str:
    """The session with the project's newest fix; or, for a crash, the newest that a person started."""
    project = project_label(locate(None, root)[0])
    ours = [each for each in client.get("/sessions") if (label_of(each), each["access"]) == (project, "own")]
    if not resume:
        started = [each["id"] for each in ours if each["name"] != fixing.SESSION_NAME]
        return str(started[0]) if started else find_session(client, None)
    if not (fixes := [fix for session in ours for fix in client.get(f"/sessions/{session['id']}/fixes")]):
        raise Problem(Code.NOT_FOUND, "This project has no fix to resume.")
    return str(max(fixes, key=lambda fix: fix["created_at"])["session_id"])


def _resume(client: Client, session: str, budget: float | None) -> FixDetails:
    path = f"/sessions/{session}/fixes"
    if not (fixes := client.get(path)):
        raise Problem(Code.NOT_FOUND, f"Session {session} has no fix to resume.")
    return FixDetails.model_validate(client.post(f"{path}/{fixes[0]['id']}/resume", {"budget": budget}))


command.params += SETTING_UP
