"""Follows a report's fix to its end, and hands it over."""

import json
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from reflexbox.cli import branching
from reflexbox.cli.changes import visible
from reflexbox.cli.connect import connect
from reflexbox.cli.main import NEGATIVE, UNFINISHED
from reflexbox.cli.proposals import Proposal
from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link
from reflexbox.models.fixes import FixDetails, Report

SESSION_NAME = "fix of a report"
LOOK_SECONDS = 0.3
RECONNECTS = 5


def start(client: Client, session: str, wanted: dict[str, Any]) -> FixDetails:
    fix = FixDetails.model_validate(client.post(f"/sessions/{session}/fixes", wanted))
    for line in reported(fix.report).splitlines():
        say(visible(line))
    return fix


def reported(report: Report) -> str:
    """With no value, header or query, since a pull request may be public."""
    frames = [frame for error in report.errors[:1] for frame in error.frames if not frame.library]
    rows = [report.title, *(f"  at {each.file}:{each.line} {each.function}".rstrip() for each in frames[:5])]
    rows += [f"  in {report.request.method} {report.request.url.partition('?')[0]}"] if report.request else []
    return "\n".join([*rows, *(f"  failed: {test}" for test in report.tests[:5])])


def follow(client: Client, fix: FixDetails) -> tuple[Client, FixDetails]:
    """Ctrl-C cancels it, so that nothing is spent unwatched. A local server that dies is started again."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    path, told, failures = f"/sessions/{fix.session_id}/fixes/{fix.id}", set[tuple[str, str]](), 0
    try:
        while fix.active:
            time.sleep(LOOK_SECONDS + failures)
            try:
                if failures:
                    revive_link(client := connect(), fix.session_id)
                fix, failures = FixDetails.model_validate(client.get(path)), 0
            except Problem as problem:
                if problem.code != Code.UNAVAILABLE:
                    raise
                if (failures := failures + 1) > RECONNECTS:
                    raise Problem(problem.code, f"{problem.message} {_resuming(fix)}") from None
            for news in (news for news in _news(fix) if news not in told):
                told.add(news)
                say(visible(news[1]))
    except KeyboardInterrupt:
        say("Cancelling")
        fix = FixDetails.model_validate(client.post(f"{path}/cancel"))
    return client, fix


def _news(fix: FixDetails) -> list[tuple[str, str]]:
    """Each with a key, since two tries may end alike."""
    news = []
    for step in fix.steps:
        who = "Reproducing" if step.stage == "reproduce" else f"Attempt {step.number}"
        rows = [who, *(f"{who}: {tried.why_not}" for tried in step.tried)]
        if step.stage == "reproduce" and fix.reproduction:
            rows.append(f"Reproduced: {fix.reproduction.command}")
        if step.repair:
            rows.append(f"{who} is proven, with {step.repair.lines} lines changed: {step.repair.title}")
        news += [(f"{step.id} {number}", row) for number, row in enumerate(rows)]
    return news


def deliver(
    client: Client, fix: FixDetails, target: branching.Branching | None, unrelated: list[Path]
) -> dict[str, Any] | None:
    if not (target and fix.state == "proven" and fix.repair and fix.proof):
        return None
    proposal = Proposal(fix.repair.title, fix.repair.cause, fix.proof.model_dump(), reported(fix.report))
    try:
        return target.deliver(
            client, fix.session_id, {"base": fix.base, "state": fix.repair.state}, proposal, unrelated
        )
    except Problem as problem:  # exit code 1 would say that it is not fixed
        raise Problem(Code.UNAVAILABLE, f"{problem.message} {_resuming(fix)}") from None


def rest(client: Client, fix: FixDetails) -> None:
    """Free the sandbox of a session that only the fix uses."""
    with suppress(Problem):
        if client.get(f"/sessions/{fix.session_id}")["name"] == SESSION_NAME:
            client.post(f"/sessions/{fix.session_id}/stop")


def tell(fix: FixDetails) -> None:
    rows = [f"{fix.state.upper()}: {fix.reason}"]
    if fix.repair and fix.proof and (checks := fix.proof.checks):
        rows += [fix.repair.title, fix.repair.cause, f"The test: {fix.proof.command}"]
        rows += [f"It alters a test, which is for you to judge: {change.path}" for change in checks.altered]
        rows += [f"The test does not need the change at {hunk.place}" for hunk in checks.needless]
    else:
        rows += [f"It is reproduced by: {fix.reproduction.command}"] if fix.reproduction else []
        rows += [f"Tried: {tried.what}\n  {tried.why_not}" for step in fix.steps for tried in step.tried]
    click.echo(visible("\n".join(rows)))


def conclude(fix: FixDetails, made: dict[str, Any] | None, as_json: bool) -> int:
    if as_json:
        click.echo(json.dumps(fix.model_dump() | {"delivered": made}))
    elif made:
        click.echo(branching.tell(made))
    if fix.state == "proven" and not made:
        say(f"There is no repository to make a branch in. To take the fix: reflexbox apply {fix.session_id}")
    if fix.agent == "builtin":
        say(f"It cost ${fix.cost_usd:.2f}.")
    if fix.state == "unfinished":
        say(_resuming(fix))
    return {"proven": 0, "unfinished": UNFINISHED}.get(fix.state, NEGATIVE)


def _resuming(fix: FixDetails) -> str:
    return f"`reflexbox fix --resume --session {fix.session_id}` goes on with it."
