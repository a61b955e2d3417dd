"""`reflexbox run`, which is also what a bare `reflexbox ENTRY` does."""

import codecs
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from reflexbox.cli import approving, output
from reflexbox.cli.connect import connect
from reflexbox.cli.options import interpret, run_options
from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.plan.showing import one_line


class Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """All that follows -- is the app's, even when there is no entry before it."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["args"] = args[split + 1 :]
        return rest


@click.command(cls=Run, options_metavar="[OPTIONS]", epilog="Arguments after -- go to the app.")
@click.argument("entry", required=False)
@run_options
def command(entry: str | None, args: list[str], **flags: Any) -> int:
    """Run an app in a new sandbox.

    ENTRY is a file, or a folder whose manifest says how to start. The agent can only look, unless you grant more.
    """
    return run(entry, args, flags)


def run(entry: str | None, args: list[str], flags: dict[str, Any]) -> int:
    request = interpret(entry, args, flags)
    client = connect(request.settings)
    if flags["port"] and not client.url.endswith(f":{flags['port']}"):
        say(f"The server is already at {client.url}. To move it, run `reflexbox server stop` first.")
    start = Start(client, request)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    if flags["mcp"]:
        from reflexbox.cli.mcp import serve_stdio

        _announce(start, flags)
        serve_stdio(client, start, flags["tools"], flags["reply_within"])
        return 0
    with start.abandoned_on_failure():
        start.report(say)
        start.upload()
    _announce(start, flags)
    if start.unseeded:
        raise start.unseeded
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if start.plan and not start.plan.start:
        if start.plan.trouble:
            raise Problem(Code.INVALID, one_line(start.plan.trouble))
        say(
            "The session is ready, with no app."
            + (f" Its tests: {one_line(start.plan.test.line)}" if start.plan.test else "")
        )
        return 0
    if flags["detach"]:
        outcome = client.get(f"/sessions/{start.session}/start")
        for warning in outcome.get("warnings", ()):
            say(f"{one_line(warning)}. `reflexbox logs` has what it printed.")
        if outcome["trouble"]:
            raise Problem(Code.UNAVAILABLE, one_line(outcome["trouble"]))
        return 0
    if flags["interactive"]:
        threading.Thread(target=_pass_stdin, args=(client, start.session), daemon=True).start()
    elif sys.stdin.isatty():
        approving.attend(client, start.session)
    try:
        return _stay(client, start.session, past_exit=flags["watch"] or at_terminal)
    except (KeyboardInterrupt, BrokenPipeError):
        start.stop()
        raise


def _announce(start: Start, flags: dict[str, Any]) -> None:
    if flags["as_json"] and not flags["mcp"]:
        click.echo(json.dumps({"id": start.session, "url": start.url}), err=not flags["detach"])
    else:
        say(f"Session {start.session}" + ("" if flags["no_webui"] else f": {start.url}"))
    if flags["open"]:
        click.launch(start.url)


def _stay(client: Client, session: str, *, past_exit: bool) -> int:
    printer, code, told = output.Printer(split=True), None, 0
    for page in output.follow(client, session, after=0):
        printer.page(page)
        code = page["app"]["exit_code"]
        if page["app"]["state"] == "exited" and page["cursor"] >= page["newest"]:
            if not past_exit:
                break
            if told != page["app"]["starts"]:
                told = page["app"]["starts"]
                say('The session stays open: `reflexbox ask "why?"` in another terminal. Ctrl-C stops it.')
    if code is None:
        raise Problem(Code.UNAVAILABLE, "The session ended before the app did.")
    return int(code)


def _pass_stdin(client: Client, session: str) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    data = b"start"
    while data:
        data = os.read(0, 2**16)
        with suppress(Problem):  # between an exit and a restart there is no app to read it
            client.post(f"/sessions/{session}/stdin", {"text": decoder.decode(data), "end": not data})
