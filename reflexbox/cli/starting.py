"""From a run's options to a session with the project in it."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import click

from reflexbox.cli import planning
from reflexbox.cli.connect import session_link
from reflexbox.cli.options import Request
from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.link import history
from reflexbox.link.orders import ensure_link, forget, revive_link
from reflexbox.link.uploading import Upload
from reflexbox.plan import showing
from reflexbox.wire.addresses import read_address

PROGRESS_SECONDS = 2


def say(message: str) -> None:
    """Our own words go to stderr, so that stdout is the app's alone."""
    click.secho(f"reflexbox: {message}", err=True, dim=True)


def seed(client: Client, session: str, dump: Path, *, start: bool = False) -> None:
    with dump.open("rb") as file:
        pieces = iter(lambda: file.read(2**18), b"")
        client.request("PUT", f"/sessions/{session}/seed", params={"name": dump.name, "start": start}, content=pieces)


class Start:
    def __init__(self, client: Client, request: Request, *, planned: bool = True) -> None:
        """Files that will only be read are not `planned`."""
        self._client = client
        self._request = request
        self._upload = Upload(request.orders.project)
        if request.history:
            history.check(request.orders.project.root)
        if request.orders.project.only_included:
            say("Your home folder is not a project, so only the entry is copied in. --root names a project.")
        root, launch = request.orders.project.root, request.session.get("launch", {})
        known = {
            "given": list(request.session.get("env", ())),
            "reached": [read_address(address).port for address in request.session.get("reach", ())],
            "runnable": [] if request.session.get("runtime") == "local" else None,
        }
        self.plan = planning.settle(root, self._upload.files, launch, known) if planned else None
        self.unseeded: Problem | None = None
        """Why the dump was not loaded. The session stays, and its app is not started."""
        created = client.post("/sessions", request.session)
        if not (".env" in self._upload.files or request.has_env_file) and (root / ".env").is_file():
            say("The project's .env is left out. To give the app its variables: --env-file .env")
        for line in showing.brief(self.plan) if self.plan else ():
            say(line)
        self.session: str = created["id"]
        if created["runtime"] == "local":  # the app is on this machine's ports already, and needs its own
            request.orders.publish = [(outer, inner) for outer, inner in request.orders.publish if outer != inner]
        request.orders.save(self.session)

    @cached_property
    def url(self) -> str:
        """Made when it is first shown, since a build may take longer than a ticket lasts."""
        return session_link(self._client, self.session)

    def report(self, progress: Callable[[str], None]) -> None:
        """Pass on the news of image builds and installs from now on. Only a terminal gets all of a tool's lines."""

        def follow() -> None:
            due = 0.0
            with suppress(Problem):
                for event in self._client.stream("/events", session=self.session, after=0):
                    message = event["data"]["message"] if event["kind"] == "progress" else ""
                    if message and (not message.startswith("  ") or sys.stderr.isatty() or time.monotonic() > due):
                        progress(message)
                        due = time.monotonic() + PROGRESS_SECONDS

        threading.Thread(target=follow, daemon=True).start()

    def upload(self, *, prepare: bool = True) -> None:
        """Copy the project in, and start its app if it has one."""
        if self._request.history:
            commits = history.stream(self._request.orders.project.root)
            self._client.request("PUT", f"/sessions/{self.session}/history", content=commits)
        start, dump = self._request.has_app and bool(self.plan and self.plan.start), self._request.seed
        self._upload.send(self._client, self.session, start=start and not dump, prepare=prepare)
        try:
            if dump:
                seed(self._client, self.session, dump, start=start)
        except Problem as problem:
            self.unseeded = problem
        if self._request.orders.publish:
            revive_link(self._client, self.session)  # waits, so that the ports are open when we return
        ensure_link(self.session)

    @contextmanager
    def abandoned_on_failure(self) -> Iterator[None]:
        """Remove a session that never got going: it holds nothing of the user's."""
        try:
            yield
        except BaseException:
            with suppress(Problem):
                self._client.request("DELETE", f"/sessions/{self.session}", params={"keep": False})
            forget(self.session)
            raise

    def stop(self) -> None:
        with suppress(Problem):
            self._client.post(f"/sessions/{self.session}/stop")
