"""Prints a session's log as its app would have printed it."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from reflexbox.client import Client
from reflexbox.errors import Code, Problem

RECONNECT_SECONDS = 60
Page = dict[str, Any]
"""The JSON of `models.logs.LogPage`."""


def follow(client: Client, session: str, after: int, log_type: str = "all") -> Iterator[Page]:
    """Pages of the log until the session stops, with no gap or repeat if the server restarts."""
    seen_at = None
    while True:
        try:
            if seen_at and client.get(f"/sessions/{session}")["state"] in ("stopped", "failed"):
                return
            for page in client.stream(f"/sessions/{session}/logs/stream", after=after, type=log_type):
                after, seen_at = page["cursor"], time.monotonic()
                yield page
        except Problem as problem:
            if problem.code != Code.UNAVAILABLE or not seen_at or time.monotonic() - seen_at > RECONNECT_SECONDS:
                raise
        time.sleep(0.5)


class Printer:
    """With `split`, the app's stderr goes to ours. Our own notices always do."""

    def __init__(self, *, split: bool, after: int = 0) -> None:
        self._split = split
        self._cursor = after
        self._begun: dict[str, str] = {}

    def page(self, page: Page) -> None:
        if self._cursor + 1 < page["oldest"]:
            self._write("system", f"Lines before {page['oldest']} were dropped when the log rotated\n")
        self._cursor = page["cursor"]
        for batch in page["batches"]:
            self._continue(batch["stream"], "".join(f"{line}\n" for line in batch["lines"]))
        if page["cursor"] >= page["newest"]:
            for stream, text in page["unfinished"].items():
                self._continue(stream, text)
                self._begun[stream] = text

    def _continue(self, stream: str, text: str) -> None:
        """Print what is new of a text whose start, a prompt or a progress bar, may be on screen already."""
        begun = self._begun.pop(stream, "")
        self._write(stream, text.removeprefix(begun) if text.startswith(begun) else f"\r{text}")

    def _write(self, stream: str, text: str) -> None:
        if stream in ("system", "error"):
            for line in text.splitlines():
                click.secho(f"reflexbox: {line}", err=True, dim=stream == "system")
        else:
            file = sys.stderr if self._split and stream == "stderr" else sys.stdout
            file.buffer.write(text.encode())
            file.flush()
