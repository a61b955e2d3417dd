"""The queries that the project's lines make, heard through `sys.monitoring` as calls of any driver."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

QUERYING = {"execute", "executemany", "execute_command", "fetch", "fetchrow", "fetchval"}
QUERIED = ("Cursor", "cursor", "Connection", "Redis")
STATEMENTS = ("SELECT ", "INSERT ", "UPDATE ", "DELETE ", "WITH ")
CHARACTERS = 4000
PLAN_STEPS = 4


def is_query(called: "Any") -> bool:
    plain = type(called).__module__ == "builtins"
    owner, _, name = (getattr(called, "__qualname__", "") if plain else "").rpartition(".")
    return name in QUERYING and any(kind in owner for kind in QUERIED)


def may_query(code: "CodeType") -> bool:
    return not QUERYING.isdisjoint(code.co_names)


def text_in(caller: "FrameType") -> str:
    """The event does not give a call's arguments, but the caller mostly has a name for the statement."""
    texts = (value for value in list(caller.f_locals.values()) if type(value) is str)
    text = next((text for text in texts if text.lstrip()[:8].upper().startswith(STATEMENTS)), "")
    return " ".join(text[:CHARACTERS].split())


class Nulls(dict):  # type: ignore[type-arg]
    def __missing__(self, name: str) -> None:
        return


def scans(called: "Any", first: object, text: str) -> str:
    """The steps of SQLite's plan that read a whole table or sort. Another database's plan depends on its data."""
    sqlite: Any = sys.modules.get("_sqlite3")
    owner = getattr(called, "__self__", first)
    try:
        connection = sqlite.Cursor.connection.__get__(owner) if issubclass(type(owner), sqlite.Cursor) else owner
        cursor = sqlite.Cursor(connection)
        steps = cursor.execute(f"EXPLAIN QUERY PLAN {text}", (None,) * text.count("?") or Nulls()).fetchall()
    except Exception:  # it is another driver's, or was cut short
        return ""
    slow = [step for *_, step in steps if type(step) is str and step.startswith(("SCAN", "USE TEMP", "CORRELATED"))]
    return ", ".join(slow[:PLAN_STEPS])
