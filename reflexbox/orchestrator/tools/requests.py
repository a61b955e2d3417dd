"""HTTP requests to the app."""

import asyncio
import html
import json
import re
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import suppress
from email.message import Message
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode, urlsplit

from pydantic import BaseModel

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
from reflexbox.models.diagnosis import Diagnosis
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.launching import services
from reflexbox.orchestrator.network.exchange import exchange
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text import diagnosis, rendering
from reflexbox.orchestrator.tools.debug import traced
from reflexbox.orchestrator.tools.diagnosis import ON_THE_APP, SPARE_SECONDS
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.waiting import Port, is_opening, standing, until_open

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
KEPT_BYTES = 2**18
EITHER_HEADER = 32 + zlib.MAX_WBITS
HELD_SECONDS = 3600
FRAMING = ("content-length", "transfer-encoding", "connection", "upgrade")
OVERRIDES = {"x-http-method-override", "x-http-method", "x-method-override"}
BRIEF = 2000
TITLE = re.compile(r"(?is)\s*(?:<(?:!doctype|html).*?<title>(.*?)</title>|(Traceback) \(most recent)")
"""A framework's page about a crash tells less than the crash does, at ten times the length."""

_held: set[asyncio.Task[None]] = set()


class Answer(BaseModel):
    """Filled in as it arrives, so that a stream which never ends still shows its start."""

    status: int | None = None
    reason: str = ""
    headers: list[tuple[str, str]] = []
    body: str = ""
    size: int = 0
    complete: bool = False
    evidence: Diagnosis | None = None
    """Why the app answered with a 5xx, or not at all."""

    def render(self) -> str:
        head = "\n".join([f"{self.status} {self.reason}", *(f"{name}: {value}" for name, value in self.headers)])
        head = rendering.clip(head, 3000)
        evidence = diagnosis.evidence(self.evidence)
        room = rendering.BODY_BYTES - len(head.encode()) - len(evidence.encode())
        body = f"[{self.size} bytes that are not text]" if "\0" in self.body else rendering.clip(self.body, room)
        if self.evidence and self.evidence.suspects and self.size > BRIEF and (title := TITLE.match(self.body[:BRIEF])):
            body = (
                f"[A page of {self.size} bytes, titled: {' '.join(html.unescape(title[1] or title[2] or '').split())}]"
            )
        more = "" if self.complete else f"\n[The body goes on past {self.size} bytes.]"
        return f"{head}\n\n{body}".rstrip() + more + (evidence and f"\n\n{evidence}")


@tool("control", in_reviews="running")
async def http_request(
    call: Call,
    url: Annotated[str, doc("A path such as /orders?page=2, or a URL on localhost.", max_length=8000)] = "/",
    method: Annotated[Method, doc("Beyond GET and HEAD, it needs the write grant.")] = "GET",
    port: Port = None,
    headers: dict[str, str] | None = None,
    body: Annotated[
        str | dict[str, Any] | list[Any] | None, doc("Text, or a value to send as JSON or the declared form.")
    ] = None,
    timeout: Annotated[int, doc("Milliseconds.", ge=1, le=600_000)] = 30_000,
) -> Reply:
    """Send an HTTP request to the app, and to nothing else. With one port open, `port` may be left out.

    A 5xx comes back with its crash, and a timeout with where the app waits. Redirects are not followed.
    If the debugger pauses the app, this returns and the request stays open.
    """
    session = call.session
    given = {name.lower(): value for name, value in (headers or {}).items() if name.lower() not in FRAMING}
    if method not in ("GET", "HEAD") or body is not None or OVERRIDES & given.keys():
        call.need("write", "A request that is not a plain GET or HEAD")
    target, named_port = _read_url(url)
    port = await _open_port(call, port or named_port, timeout / 1000)
    await services.before_writing(session)
    content = _written(body, given.get("content-type", "")).encode(errors="replace")
    usual = {"host": f"localhost:{port}", "accept": "*/*", "user-agent": "reflexbox"}
    if isinstance(body, dict | list):
        usual["content-type"] = "application/json"
    if content or method not in ("GET", "HEAD"):
        usual["content-length"] = str(len(content))

    answer, sent = Answer(), time.monotonic()
    fetching = asyncio.create_task(_fetch(session, port, method, target, usual | given, content, answer))
    watching = asyncio.create_task(call.ask(calls.waiting_until(wait=timeout / 1000, through_exit=True)))
    paused = False
    try:
        await asyncio.wait([fetching, watching], return_when=asyncio.FIRST_COMPLETED)
        is_overdue = not (fetching.done() or answer.status or watching.result().outcome == "stop")
        stuck = await _where_it_waits(call, target) if is_overdue else None
        late = [f"No answer in {timeout / 1000:g} s, but one came while the app was looked at."] if is_overdue else []
        if fetching.done():
            await _explained(call, fetching, target, sent, answer)
            if (answer.status or 0) >= 500:
                answer.evidence = await _failure(session, target, sent, answer)
            return Reply(text="\n".join([*late, answer.render(), *await traced(call)]), data=answer)
        waited = watching.result()
        if paused := waited.outcome == "stop":
            _hold(session, fetching, f"{method} {target}", answer)
            text = "The request stays open, and the log will have its answer once the app is resumed."
        elif answer.status:
            text = "\n".join([*late, answer.render()])
        else:
            answer.evidence = stuck
            text = f"No answer in {timeout / 1000:g} s: it is still running. {diagnosis.evidence(stuck)}".rstrip()
        rows = [text, *await standing(call, waited.app), *([] if paused else await traced(call))]
        return Reply(text="\n".join(rows), data=answer)
    finally:
        watching.cancel()
        if not paused:
            fetching.cancel()


def _written(body: str | dict[str, Any] | list[Any] | None, kind: str) -> str:
    if isinstance(body, dict) and "x-www-form-urlencoded" in kind.lower():
        fields = ((name, each) for name, value in body.items() for each in (value if type(value) is list else [value]))
        return urlencode([(name, each if isinstance(each, str) else json.dumps(each)) for name, each in fields])
    if isinstance(body, dict | list) and kind.lower().startswith("multipart/"):
        raise Problem(
            Code.INVALID, "A multipart body must be text, with its boundaries. Or use `curl -F` in the shell."
        )
    return body if isinstance(body, str) else "" if body is None else json.dumps(body)


def _read(data: bytes, headers: list[tuple[str, str]]) -> str:
    """As the headers declare it, or else as it is."""
    said = Message()
    for name, value in headers:
        said[name] = value
    with suppress(zlib.error):
        if said["content-encoding"] in ("gzip", "deflate"):
            data = zlib.decompressobj(EITHER_HEADER).decompress(data, KEPT_BYTES)
    with suppress(LookupError, UnicodeError):
        return data.decode(said.get_content_charset("utf-8"), "replace").encode(errors="replace").decode()
    return data.decode(errors="replace")


def _read_url(url: str) -> tuple[str, int | None]:
    """The request's target, and the port if the URL has one."""
    try:
        parts = urlsplit(f"//localhost{url}" if url.startswith("/") else url if "://" in url else f"//{url}")
        if parts.scheme in ("", "http") and (is_loopback(parts.hostname or "") or parts.hostname == "0.0.0.0"):
            target = (parts.path or "/") + (parts.query and f"?{parts.query}")
            return quote(target, safe="%/?&=:;,+@!$'()*[]"), parts.port
    except ValueError:
        pass
    raise Problem(Code.INVALID, "This reaches only the app. Give a path such as /health, or http://localhost:PORT/.")


async def _open_port(call: Call, named: int | None, seconds: float) -> int:
    if named and not is_opening(call.session.app, call.session.row.ports):
        return named
    waited = await until_open(call, named, seconds)
    in_command = [port for port in waited.ports if str(port) in re.findall(r"\d+", waited.app.command or "")]
    match [named] if named else in_command or waited.ports:
        case [port]:
            return port
        case []:
            may_open = waited.app.state in ("starting", "running")
            why = ["wait_for waits for one."] if may_open else await standing(call, waited.app)
            raise Problem(Code.CONFLICT, "The app has no port open. " + "\n".join(why))
        case ports:
            raise Problem(Code.INVALID, f"Say which port: {', '.join(map(str, ports))}.")


async def _fetch(
    session: Session, port: int, method: str, target: str, headers: dict[str, str], content: bytes, answer: Answer
) -> None:
    async def upload() -> AsyncIterator[bytes]:
        yield content

    encoded = [(name.encode(errors="replace"), value.encode(errors="replace")) for name, value in headers.items()]
    supervisor, kept = await session.sandbox.wake(), bytearray()
    with supervisor.open(calls.ports_connect(port=port)) as far:
        async with exchange(far, f"Port {port}", method, target.encode(), encoded, upload()) as response:
            answer.status, answer.reason = response.status, response.reason
            answer.headers = [(name.decode(), value.decode(errors="replace")) for name, value in response.headers]
            async for data in response.body:
                kept += data
                answer.body, answer.size = _read(bytes(kept[:KEPT_BYTES]), answer.headers), len(kept)
                if len(kept) > KEPT_BYTES:
                    return
    answer.complete = True


async def _failure(session: Session, target: str, since: float, answer: Answer) -> Diagnosis | None:
    with suppress(Problem):  # an older sandbox cannot tell, and the answer stands without it
        request = calls.diagnosis_of_request(
            ago=time.monotonic() - since, target=target, was_answered=answer.complete, env=session.row.env
        )
        return await session.wake_and_ask(request)
    return None


async def _where_it_waits(call: Call, target: str) -> Diagnosis | None:
    with suppress(Problem):  # as when another diagnosis is under way
        env, seconds = call.session.command_env, ON_THE_APP["stuck"]
        return await call.ask(calls.diagnosis_of_silence(target=target, env=env, seconds=seconds, wait=SPARE_SECONDS))
    return None


async def _explained(call: Call, fetching: asyncio.Task[None], target: str, sent: float, answer: Answer) -> None:
    """A request that kills the app, or its handler, is best explained by how that ended."""
    try:
        await fetching
    except Problem as problem:
        if problem.code != Code.UNAVAILABLE:
            raise
        app = (await call.session.wake_and_ask(calls.waiting_until(wait=0.5))).app
        found = await _failure(call.session, target, sent, answer)
        crash = diagnosis.evidence(found) if found and (found.suspects or found.notes or not answer.status) else ""
        cut = f"The connection was closed after {answer.size} bytes of the body, before its end."
        part = answer.status and rendering.clip(answer.model_copy(update={"complete": True}).render(), BRIEF)
        rows = [
            f"{cut if part else problem.message} {rendering.app_state(app)}",
            part or "",
            crash,
            *await traced(call),
        ]
        raise Problem(problem.code, "\n".join(filter(None, rows))) from None


def _hold(session: Session, fetching: asyncio.Task[None], title: str, answer: Answer) -> None:
    """Hanging up would make many servers cancel the very handler that is being debugged."""

    async def report() -> None:
        with suppress(Problem, TimeoutError):
            await asyncio.wait_for(fetching, HELD_SECONDS)
            text = f"{title} was answered: {answer.status} {answer.reason} {' '.join(answer.body[:500].split())}"
            await session.note(text)

    task = asyncio.create_task(report())
    _held.add(task)
    task.add_done_callback(_held.discard)
