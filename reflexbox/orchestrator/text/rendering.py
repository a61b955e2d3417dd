"""Compact, bounded text for replies."""

import json
import re
import time
from collections.abc import Iterable
from typing import Any

from reflexbox.models.logs import Line, LogPage
from reflexbox.models.sessions import AppState

REPLY_BYTES = 12_000
BODY_BYTES = REPLY_BYTES - 600
"""What a tool may fill, leaving room to say what it cut."""
LINE_BYTES = 2000
CUT = re.compile(r"\s\[…(\d{1,15}) bytes cut…\]\s".encode())
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(\w|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def clip(text: str, limit: int = REPLY_BYTES) -> str:
    """Cut the middle out of a text of over `limit` bytes. What was cut from that before is counted too."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    half = limit // 2 - 20
    head, tail = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    earlier = sum(int(each[1]) - len(each[0]) for each in CUT.finditer(data, half, len(data) - half))
    return f"{head} […{len(data) - 2 * half + earlier} bytes cut…] {tail}"


def fitting(rows: Iterable[str], limit: int = BODY_BYTES) -> list[str]:
    """The first rows, as many as fit."""
    kept = []
    for row in rows:
        limit -= len(row.encode()) + 1
        if limit < 0:
            break
        kept.append(row)
    return kept


def abridged(rows: list[str], rest: str, limit: int = BODY_BYTES) -> list[str]:
    """As `fitting`. If some do not fit, `rest` follows, with their number in place of its `{}`."""
    kept = fitting(rows, limit)
    return kept if len(kept) == len(rows) else [*kept, rest.format(len(rows) - len(kept))]


def some(names: list[str], shown: int = 10) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def plain(text: str) -> str:
    return ESCAPES.sub("", text)


def log_line(line: Line, limit: int = LINE_BYTES) -> str:
    stream = "" if line.stream == "stdout" else f" [{line.stream}]"
    return f"{line.number}{stream} {clip(plain(line.text), limit)}"


def log_tail(page: LogPage, after: int, limit: int = BODY_BYTES) -> list[str]:
    """The newest lines past `after` that fit, and any prompt that waits."""
    rows = fitting((log_line(line) for line in reversed([*page.lines()]) if line.number > after), limit)
    if (skipped := page.newest - after - len(rows)) > 0:
        rows.append(f"[{skipped} earlier lines: get_output_logs with after={after}]")
    return [*reversed(rows), *unfinished(page)]


def unfinished(page: LogPage) -> list[str]:
    return [f"[{stream}, no newline yet] {clip(plain(text), 200)}" for stream, text in page.unfinished.items()]


def app_state(app: AppState) -> str:
    return " ".join(filter(None, [_standing(app), app.trouble]))


def _standing(app: AppState) -> str:
    if app.state == "idle":
        return "No app has been started."
    if app.state == "exited":
        return f"`{app.command}` {app.reason}."
    if app.state == "starting":
        return f"`{app.command}` is starting. A build's output is in the log."
    uptime = max(0, time.time() - (app.started_at or 0))
    return f"`{app.command}` is {app.state} (pid {app.pid}, up {uptime:.0f} s, start {app.starts})."


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def published_rows(state: dict[str, Any], limit: int) -> list[str]:
    share = max(200, limit // max(1, len(state)) - 60)
    rows = [f"{key} = {clip(compact(value), share)}" for key, value in state.items()]
    return abridged(rows, "[{} more keys: get_injected_state takes a key]", limit)
