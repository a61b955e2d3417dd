"""The connections to SQLite that may have its lock. SQLite does not say, but each keeps its statements in order."""

from __future__ import annotations

import gc
import sys

from . import locks, stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

CALLS = ("execute", "executemany", "executescript", "commit")
READS = ("SELECT", "PRAGMA", "SAVEPOINT", "RELEASE")
TAKES = ("BEGIN IMMEDIATE", "BEGIN EXCLUSIVE")


def _statements(connection: object) -> list[str]:
    """The latest last. Before Python 3.11 they cannot be reached."""
    caches = [each for each in gc.get_referents(connection) if type(each).__name__ == "_lru_cache_wrapper"]
    return [each for each in gc.get_referents(*caches) if type(each) is str]


def _is_instance(value: object, name: str) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("_sqlite3"), name, ()))


def _called(frame: FrameType, reading: locks.Reading) -> list[object]:
    """The connections that its line uses."""
    used = [value for value, _, method in reading.used(frame) if method in CALLS]
    if frame.f_code.co_name in CALLS:  # of a subclass, as Django's
        used.append(frame.f_locals.get("self"))
    return [each.connection if _is_instance(each, "Cursor") else each for each in used]  # type: ignore[attr-defined]


def unended(callers: list[FrameType], reading: locks.Reading) -> list[dict[str, str]]:
    """Less those that the `callers` are in a call of. A reader is in the way only at times, and a writer always."""
    if not (connections := stacks.instances("_sqlite3", "Connection")):
        return []
    writers, readers = [], []
    called = {id(each) for frame in callers for each in _called(frame, reading)}
    unread = {id(each.connection) for each in stacks.instances("_sqlite3", "Cursor") if _is_unfinished(each)}
    for each in (each for each in connections if id(each) not in called):
        statements = _statements(each)[::-1]
        writes = [text for text in statements if not text.lstrip().upper().startswith(READS)]
        if writes and _has_written(each, writes[0]):
            writers.append({"last": writes[0], "state": "in a transaction"})
        elif id(each) in unread and (reads := [text for text in statements if text not in writes]):
            readers.append({"last": reads[0], "state": "left with unread rows"})
    return writers or readers


def _is_unfinished(cursor: Any) -> bool:
    return bool(cursor.description) and any(type(each).__name__ == "Statement" for each in gc.get_referents(cursor))


def _has_written(connection: Any, last: str) -> bool:
    try:
        return bool(connection.in_transaction and (connection.total_changes or last.upper().startswith(TAKES)))
    except Exception:  # it is closed
        return False
