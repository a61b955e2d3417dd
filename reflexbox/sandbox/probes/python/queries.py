"""The queries that the project's lines make. The drivers' methods are wrapped for as long as a diagnosis lasts."""

from __future__ import annotations

import gc
import sys

from . import stacks
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Listener = Callable[[object, object, str], None]
    """Is told the method, the cursor or connection, and the statement if it is one of SQL."""

DRIVERS = (
    *("django.db.backends.utils", "sqlalchemy.engine.default"),  # whatever is under them
    *("sqlite3.dbapi2", "aiosqlite", "duckdb", "pyodbc", "oracledb"),
    *("psycopg2.extensions", "psycopg", "asyncpg", "pg8000.dbapi", "pg8000.legacy"),
    *("pymysql.cursors", "MySQLdb.cursors", "aiomysql", "mysql.connector.cursor", "mysql.connector.cursor_cext"),
    *("redis", "redis.asyncio", "valkey", "valkey.asyncio"),
)
QUERYING = {"execute", "executemany", "do_execute", "execute_command", "fetch", "fetchrow", "fetchval"}
QUERIED = ("cursor", "connection", "dialect", "redis", "valkey")
STATEMENTS = ("SELECT ", "INSERT ", "UPDATE ", "DELETE ", "WITH ")
METHODS = ("function", "method_descriptor", "instancemethod", "nb_method")
IS_COROUTINE = 0x80
CHARACTERS = 4000
VALUES = r"'[^']*'|\b\d+\b|%s|%\(\w+\)s"
MOST_SHAPES = 50
"""At one place."""
PLAN_STEPS = 4

_listeners: list[Listener] = []
_wrapped: dict[tuple[type, str], tuple[Any, object]] = {}
"""Each method, and what stands in its place."""


def listen(listener: Listener) -> None:
    """A query passes through several layers, and is heard in each."""
    stop()  # a fork has its parent's
    _listeners.append(listener)
    PACKAGE.watching.update(dict.fromkeys(DRIVERS, _wrap))
    for module in filter(None, map(sys.modules.get, DRIVERS)):
        _wrap(module)


def stop() -> None:
    _listeners.clear()
    PACKAGE.watching.clear()
    while _wrapped:
        (kind, name), (method, ours) = _wrapped.popitem()
        if vars(kind).get(name) is ours:
            _replace(kind, name, method)


def _wrap(module: object) -> None:
    kinds = [each for each in vars(module).values() if issubclass(type(each), type)]
    for kind in (each for each in kinds if any(word in each.__name__.lower() for word in QUERIED)):
        for name in QUERYING.intersection(vars(kind)):
            if (kind, name) not in _wrapped and type(method := vars(kind)[name]).__name__ in METHODS:
                _wrapped[kind, name] = method, (ours := _heard(method))
                _replace(kind, name, ours)


def _heard(method: Any) -> object:
    def queried(owner: object, /, *args: object, **options: object) -> Any:
        text = " ".join(next((each for each in args[:2] if type(each) is str), "")[:CHARACTERS].split())
        for listener in _listeners:
            listener(method, owner, text if text[:7].upper().startswith(STATEMENTS) else "")
        return method(owner, *args, **options)

    async def awaited(*args: object, **options: object) -> object:
        """A mock that is made from the class goes by the kind of function."""
        return await queried(*args, **options)

    is_async = hasattr(method, "__code__") and method.__code__.co_flags & IS_COROUTINE
    return __import__("functools").wraps(method)(awaited if is_async else queried)


def _replace(kind: type, name: str, method: object) -> None:
    try:
        setattr(kind, name, method)
    except TypeError:  # the class is written in C
        ctypes = __import__("ctypes")
        gc.get_referents(vars(kind))[0][name] = method
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def asked_at(most: int = stacks.DEPTH) -> tuple[tuple[str, int, str], ...]:
    """The project's frames. SQLAlchemy runs an awaited query in a greenlet, whose parent has them."""
    greenlets = sys.modules.get("greenlet")
    parent = greenlets.getcurrent().parent if greenlets else None
    return (stacks.own_places(sys._getframe(), most) + stacks.own_places(parent and parent.gr_frame, most))[:most]


class Counts:
    """By the project's stack. Statements that differ only in their numbers and strings count as one."""

    def __init__(self) -> None:
        self._layers: dict[Any, dict[str, list[Any]]] = {}
        self._without_values = __import__("re").compile(VALUES).sub

    def add(self, layer: object, owner: object, text: str) -> None:
        asked, shape = self._layers.setdefault((asked_at(), id(layer)), {}), self._without_values("?", text)
        if shape not in asked:
            shape, text = (shape, text) if len(asked) < MOST_SHAPES else ("", "")
            asked.setdefault(shape, [0, text, _scans(owner, text) if text else ""])
        asked[shape][0] += 1

    def told(self) -> list[dict[str, Any]]:
        """Of each statement, what the layer that heard it most has, and the plan from whichever has one."""
        most: dict[Any, Any] = {}
        totals: dict[Any, int] = {}
        for (own, _), asked in list(self._layers.items()):
            totals[own] = max(totals.get(own, 0), sum(each[0] for each in list(asked.values())))
            for shape, (count, text, plan) in list(asked.items()):
                told = most.setdefault((own, shape), {"frames": stacks.told(own), "count": 0, "plan": ""})
                told.update(count=max(count, told["count"]), text=text, shape=shape, plan=plan or told["plan"])
        for (own, shape), told in most.items():
            totals[own] -= told["count"] if shape else 0
        for (own, shape), told in most.items():  # one layer may lack the text that another has
            told["count"] = told["count"] if shape else totals[own]
        return [each for each in most.values() if each["count"] > 0]


class Nulls(dict):  # type: ignore[type-arg]
    def __missing__(self, name: str) -> None:
        return


def _scans(owner: object, text: str) -> str:
    """The steps of SQLite's plan that read a whole table or sort. Another database's plan depends on its data."""
    sqlite: Any = sys.modules.get("_sqlite3")
    try:
        connection = sqlite.Cursor.connection.__get__(owner) if issubclass(type(owner), sqlite.Cursor) else owner
        cursor, (execute, _) = sqlite.Cursor(connection), _wrapped[sqlite.Cursor, "execute"]
        steps = execute(cursor, f"EXPLAIN QUERY PLAN {text}", (None,) * text.count("?") or Nulls()).fetchall()
    except Exception:  # it is another driver's, or was cut short
        return ""
    slow = [step for *_, step in steps if type(step) is str and step.startswith(("SCAN", "USE TEMP", "CORRELATED"))]
    slow = [step for step in slow if step != "SCAN CONSTANT ROW"]
    return ", ".join(slow[:PLAN_STEPS])
