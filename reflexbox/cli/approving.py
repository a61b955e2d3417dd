"""Puts a session's open questions to the person at the terminal."""

import sys
import threading
from contextlib import suppress
from typing import Any

import click

from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Problem

Approval = dict[str, Any]
"""The JSON of `models.approvals.Approval`."""


def show(approval: Approval) -> None:
    """An agent may have written this text, so it must not be able to move the cursor or hide a line."""
    text = f"{approval['detail'].rstrip()}\n\n{approval['question']} ({approval['id']}, {approval['state']})"
    click.echo("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text), err=True)


def confirm() -> bool:
    # Not click.confirm: its input() holds stdin's lock, which aborts an interpreter that exits meanwhile.
    click.echo("Approve? [y/N] ", nl=False, err=True)
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
        return terminal.readline().strip().lower() in (b"y", b"yes")


def decide(client: Client, approval: Approval, approve: bool) -> None:
    decided = client.post(f"/sessions/{approval['session_id']}/approvals/{approval['id']}", {"approve": approve})
    say(f"{decided['state'].capitalize()} {decided['id']}.")


def attend(client: Client, session: str) -> None:
    """Prompt for each question as it comes, for as long as this process lives."""

    def prompt(approval: Approval) -> None:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed before the question is no answer to it
        show(approval)
        try:
            decide(client, approval, confirm())
        except Problem as problem:
            say(problem.message)

    def follow() -> None:
        with suppress(Problem):
            for event in client.stream("/events", session=session, after=0):
                if event["kind"] == "approval":
                    for approval in client.get(f"/sessions/{session}/approvals", state="pending"):
                        prompt(approval)

    threading.Thread(target=follow, daemon=True).start()
