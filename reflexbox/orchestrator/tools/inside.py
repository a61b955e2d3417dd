"""Inside the running app: what it publishes and does, and code evaluated there."""

import time
from typing import Annotated, Literal

from reflexbox.errors import Code, Problem
from reflexbox.models.inside import Category, Record, Records
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.text.rendering import BODY_BYTES, abridged, clip, compact, plain, published_rows
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

Pid = Annotated[int | None, doc("One of the app's processes. By default the one that serves HTTP, else the first.")]
TOTALS = {"http_in": "HTTP in", "http_out": "HTTP out", "gc": "GC pauses"}


def _row(record: Record) -> str:
    parts = [time.strftime("%H:%M:%S", time.gmtime(record.time % 86400)), record.category, record.level]
    data = record.data
    if isinstance(data, dict):
        said = ("method", "url") if record.category == "http" else ()
        data = {key: round(x, 2) if isinstance(x, float) else x for key, x in data.items() if key not in said}
    if record.category != "state":  # whose data names its key
        parts.append(plain(record.message))
    return clip(" ".join(parts if data is None else [*parts, compact(data)]), 1000)


def _summary(found: Records) -> list[str]:
    rows = []
    for name, total in sorted(found.totals.items(), reverse=True):
        if name == "skipped":
            rows.append(f"{total.count} records were skipped in floods; the totals include them.")
        elif total.count:
            failed = f", {total.failed} failed" if total.failed else ""
            times = f"mean {total.total_ms / total.count:.2f} ms, longest {total.max_ms:.2f} ms"
            rows.append(f"{TOTALS[name]}: {total.count}{failed}, {times}.")
    if delay := found.event_loop:
        rows.append(f"Event-loop delay: p50 {delay.p50_ms:.1f} ms, p99 {delay.p99_ms:.1f} ms.")
    return rows


@tool("view", "inject")
async def get_injected_state(call: Call, key: Annotated[Text | None, doc("Show only this one.")] = None) -> Reply:
    """The values that the app has published with setState (in Python, set_state)."""
    state = await call.ask(calls.inside_state())
    if key is not None:
        if key not in state:
            raise Problem(Code.NOT_FOUND, f"The app has published no {key}. Without a key, all are listed.")
        state = {key: state[key]}
    empty = "The app has published nothing. It can with process.reflexive.setState, or sys.reflexive.set_state."
    return Reply(text="\n".join(published_rows(state, BODY_BYTES)) or empty, data={"state": state})


@tool("view", "inject")
async def get_injection_logs(
    call: Call,
    count: Annotated[int, doc("How many of the newest.", ge=1, le=1000)] = 50,
    category: Annotated[Category | Literal["all"], doc("`all` leaves out routine GC and event-loop samples.")] = "all",
) -> Reply:
    """What a Node or Python app did, seen from the inside: HTTP requests in and out with status and duration, console
    and logging calls with levels, GC pauses, event-loop delay, uncaught errors, and its own spans and events."""
    wanted = None if category == "all" else category
    found = await call.ask(calls.inside_records(count=count, category=wanted))
    newest_first = list(map(_row, reversed(found.records)))
    rows = abridged(newest_first, "[{} older ones did not fit: name a category]", BODY_BYTES - 400)
    empty = "Nothing was recorded. An app that started before the inject grant was given needs restart_process."
    return Reply(text="\n".join([*_summary(found), *reversed(rows)]) or empty, data=found)


@tool("destroy", "eval")
async def evaluate_in_app(
    call: Call,
    code: Annotated[Text, doc("JavaScript or Python. The last expression is the result.", max_length=100_000)],
    timeout: Annotated[int, doc("Milliseconds.", ge=1, le=600_000)] = 10_000,
    pid: Pid = None,
) -> Reply:
    """Run code inside the running app, with its entry module's top-level variables in scope. A promise or coroutine
    is awaited. What the code changes stays changed."""
    found = await call.ask(calls.inside_evaluate(code=code, pid=pid, wait=timeout / 1000))
    return Reply(text=found.text, data=found)


@tool("view", "eval", access="control")  # it runs in the app
async def list_app_globals(call: Call, pid: Pid = None) -> Reply:
    """The top-level variables of the app's entry module, which evaluate_in_app can use, with their values in brief."""
    found = await call.ask(calls.inside_names(pid=pid))
    others = ", ".join(str(each) for each in found.pids if each != found.pid)
    rows = abridged([f"{each.name} = {each.value}" for each in found.globals], "[{} more are in the reply's data]")
    head = f"{found.language}, pid {found.pid}" + (f" (others: {others})" if others else "")
    return Reply(text="\n".join([head, *rows]), data=found)
