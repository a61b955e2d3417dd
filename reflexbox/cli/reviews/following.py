"""Follows a review to its end, and writes its folder."""

import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import click

from reflexbox.cli.changes import visible
from reflexbox.cli.main import NEGATIVE, UNFINISHED
from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.files.trees import check_name
from reflexbox.link.orders import label_of
from reflexbox.link.project import project_label
from reflexbox.models.reviews import SEVERITIES, Review, ReviewSummary, Severity, Stage
from reflexbox.review import reports

TITLES: dict[Stage, str] = {"ask": "Questions", "screen": "Screening", "investigate": "Investigations", "fix": "Fixes"}
BAR_WIDTH = 24
LOOK_SECONDS = 0.25
WRITE_SECONDS = 10
SESSION_NAME = "code review"
"""Marks a session that was made for one review, and goes with it."""


def reviews_of(client: Client, root: Path) -> list[ReviewSummary]:
    """Newest first, under whichever names this machine has had."""
    label = project_label(root)
    labels = {label, *(session["project"] for session in client.get("/sessions") if label_of(session) == label)}
    found = (ReviewSummary.model_validate(review) for each in labels for review in client.get("/reviews", project=each))
    return sorted(found, key=lambda review: review.created_at, reverse=True)


def find_review(client: Client, root: Path, name: str | None) -> Review:
    found = [review for review in reviews_of(client, root) if review.id.startswith(name or "")]
    if not found:
        what = f"No review of {root} starts with {name}" if name else f"{root} has no review"
        raise Problem(Code.NOT_FOUND, f"{what}. Start one with `reflexbox review --all`.")
    if name and len(found) > 1:
        raise Problem(Code.NOT_FOUND, f"More than one review starts with {name}.")
    return fetch(client, found[0].id)


def fetch(client: Client, review: str) -> Review:
    return Review.model_validate(client.get(f"/reviews/{review}"))


def sessions_folder(root: Path) -> Path:
    folder = root.resolve() / ".reflect" / "sessions"
    _check_no_link(folder)
    return folder


def write_folder(root: Path, review: Review) -> Path:
    sessions = sessions_folder(root)
    folder = sessions / check_name(review.id)
    files = {folder / check_name(name): text for name, text in reports.folder(review).items()}
    for path, text in (files | {sessions / ".gitignore": "*\n"}).items():
        _check_no_link(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    for stale in {*folder.glob("analyses/*.json")} - files.keys():  # merged into another since
        stale.unlink()
    return folder


def _check_no_link(path: Path) -> None:
    """The project may be a stranger's."""
    if path.resolve() != path:
        raise Problem(Code.DENIED, f"{path} leads through a link, so reviews are not kept there.")


def follow(client: Client, root: Path, review: ReviewSummary) -> Review:
    """Ctrl-C cancels it, so that nothing is spent unwatched."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    bars, written = Bars(stage for stage in TITLES if (stage == "fix") != (review.state == "fixing")), 0.0
    try:
        while review.active:
            if time.monotonic() - written > WRITE_SECONDS:
                write_folder(root, fetch(client, review.id))
                written = time.monotonic()
            time.sleep(LOOK_SECONDS)
            review = ReviewSummary.model_validate(client.get(f"/reviews/{review.id}/progress"))
            bars.show(review)
        return fetch(client, review.id)
    except KeyboardInterrupt:
        say("Cancelling")
        client.post(f"/reviews/{review.id}/cancel")
        return fetch(client, review.id)
    except Problem as problem:
        if problem.code != Code.UNAVAILABLE:
            raise
        advice = f"Review {review.id} is incomplete. `reflexbox review resume` goes on with it."
        raise Problem(problem.code, f"{problem} {advice}") from None


class Bars:
    """Redrawn in a terminal. A log gets a line for each tenth."""

    def __init__(self, hidden: Iterable[Stage] = ()) -> None:
        self._told = dict.fromkeys(hidden, 10)

    def show(self, review: ReviewSummary) -> None:
        for stage, count in review.progress.items():
            if not count.total or self._told.get(stage) == 10:
                continue
            ended = count.done + count.missed
            bar = ("#" * (BAR_WIDTH * ended // count.total)).ljust(BAR_WIDTH, "-")
            line = f"{TITLES[stage]:<15}[{bar}] {ended}/{count.total}  ${review.cost_usd:.2f}"
            tenths = 10 * ended // count.total
            if sys.stderr.isatty():
                click.echo(f"\r{line}", err=True, nl=tenths == 10)
            elif tenths != self._told.get(stage):
                click.echo(line, err=True)
            self._told[stage] = tenths


def rest(client: Client, review: ReviewSummary) -> None:
    """Free the sandbox of a session that only the review uses."""
    if not review.active and client.get(f"/sessions/{review.session_id}")["name"] == SESSION_NAME:
        client.post(f"/sessions/{review.session_id}/stop")


def conclude(root: Path, review: Review, as_json: bool, fail_on: Severity | None) -> int:
    folder = write_folder(root, review)
    if as_json:
        click.echo(review.model_dump_json())
    else:
        rows = [*map(reports.finding_line, review.findings), *reports.missed_lines(review), reports.headline(review)]
        click.echo(visible("\n".join([*rows, f"Report: {folder / 'reports/summary.md'}"])))
    if review.state != "complete":
        say(f"`reflexbox review resume {review.id}` goes on with it.")
        return UNFINISHED
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    return NEGATIVE if any(finding.severity in failing for finding in review.standing) else 0
