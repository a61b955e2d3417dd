"""`reflexbox ask`: put a question to the agent and watch it work."""

import json
import re
import sys
import threading

import click

from reflexbox.cli.connect import connect_to, json_option
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link
from reflexbox.models.runs import MAX_QUESTION, Delta, Item, Run, RunState

HINT_SECONDS = 5
HINTS = {
    RunState.WAITING: "Waiting for an earlier question in this conversation. --new starts another.",
    RunState.QUEUED: "Waiting for a free worker.",
}
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # an app can steer what the model writes


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[SESSION] QUESTION")
@click.option("--new", is_flag=True, help="Start a new conversation.")
@json_option
def command(words: tuple[str, ...], new: bool, as_json: bool) -> None:
    """Ask the agent about the app.

    A QUESTION of - is read from stdin. Ctrl-C cancels the run.
    """
    if len(words) > 2:
        raise click.UsageError("Put the question in quotes.")
    question = _read(words[-1])
    client, session = connect_to(words[0] if len(words) == 2 else None)
    revive_link(client, session)
    conversation = client.post(f"/sessions/{session}/conversations")["id"] if new else None
    asked = client.post(f"/sessions/{session}/runs", {"message": question, "conversation_id": conversation})
    view = View(client, Run.model_validate(asked), silent=as_json)
    try:
        view.follow()
    except KeyboardInterrupt:
        client.post(f"/runs/{view.run.id}/cancel")
        view.follow()
    view.aside(view.run.bill if view.run.usage.total else "")
    if as_json:
        click.echo(view.run.model_dump_json())
    if view.run.error:
        raise Problem(Code.UNAVAILABLE, view.run.error)


def _read(argument: str) -> str:
    data = sys.stdin.buffer.read(MAX_QUESTION * 4 + 4) if argument == "-" else argument.encode(errors="replace")
    question = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
    if not question:
        raise Problem(Code.INVALID, "The question is empty.")
    if "\0" in question:
        raise Problem(Code.INVALID, "The question is not UTF-8 text.")
    if len(question) > MAX_QUESTION:
        raise Problem(Code.TOO_LARGE, f"A question may have {MAX_QUESTION:,} characters at most.")
    return question


class View:
    """The model's words go to stdout, and all else to stderr."""

    def __init__(self, client: Client, run: Run, *, silent: bool) -> None:
        self.run = run
        self._client, self._silent = client, silent
        self._seen = run.first_event
        self._open_line: bool | None = None  # whether a line without its end is on stderr

    def follow(self) -> None:
        hint = threading.Timer(HINT_SECONDS, lambda: self.aside(HINTS.get(self.run.state, "")))
        hint.start()
        try:
            for event in self._client.stream("/events", session=self.run.session_id, after=self._seen):
                self._seen, kind, data = event["id"], event["kind"], event["data"]
                if kind == "removed":
                    raise Problem(Code.UNAVAILABLE, "The session was removed.")
                if kind == "run" and data["id"] == self.run.id:
                    self.run = Run.model_validate(data)
                    if self.run.state.ended:
                        return
                elif kind == "run.delta" and data["run_id"] == self.run.id:
                    self._delta(Delta.model_validate(data))
                elif kind == "run.item" and data["run_id"] == self.run.id:
                    self._item(Item.model_validate(data))
            raise Problem(Code.UNAVAILABLE, "The server stopped. The run goes on when it is back.")
        finally:
            hint.cancel()
            self._end_line()

    def aside(self, line: str) -> None:
        if line:
            self._end_line()
            self._write(f"{line}\n", aside=True)

    def _delta(self, delta: Delta) -> None:
        if delta.kind != "discard":
            self._write(delta.text, aside=delta.kind == "thinking")
        elif self._open_line is not None:
            self.aside("[that reply broke off]")

    def _item(self, item: Item) -> None:
        self._end_line()
        if item.kind == "call":
            self.aside(f"> {item.name} {_brief(json.dumps(item.arguments, ensure_ascii=False))}")
        elif item.kind == "result":
            self.aside(f"  {'error: ' if item.is_error else ''}{_brief(item.text)}")
        elif item.kind == "summary":
            self.aside("[going on from a summary of the conversation]")

    def _write(self, text: str, *, aside: bool) -> None:
        if text and not self._silent:
            if self._open_line is not aside:
                self._end_line()
            click.secho(CONTROLS.sub("", text), nl=False, err=aside, dim=aside)
            self._open_line = None if text.endswith("\n") else aside

    def _end_line(self) -> None:
        if self._open_line is not None:
            click.echo(err=self._open_line)
            self._open_line = None


def _brief(text: str, width: int = 140) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[:width]}…"
