"""Queries are counted through each driver, with the text that it got."""

import pytest

from tests.support.machine import eventually

PROJECT = {
    "requirements.txt": "aiosqlite\nasyncpg\nduckdb\npg8000\npsycopg[binary]\npsycopg2-binary\nredis\n"
    "sqlalchemy[asyncio]",
    "asks.py": """
        import asyncio, importlib, os, sys, time
        URL = f"postgresql://{os.environ['PGUSER']}@127.0.0.1/postgres"
        def plain(name):
            driver = importlib.import_module(name)
            place = {"host": "127.0.0.1", "user": os.environ["PGUSER"]}
            place = {"database": ""} if name in ("sqlite3", "duckdb") else place
            cursor = driver.connect(**{"database" if name != "psycopg" else "dbname": "postgres"} | place).cursor()
            for number in range(40):
                cursor.execute(f"SELECT {number} + 1"), time.sleep(0.005)
        async def awaited(ask):
            for number in range(40):
                await ask(f"SELECT {number} + 1"), time.sleep(0.005)
        async def asyncpg():
            await awaited((await importlib.import_module("asyncpg").connect(URL)).fetchval)
        async def aiosqlite():
            async with importlib.import_module("aiosqlite").connect("") as connection:
                await awaited(connection.execute)
        async def sqlalchemy():
            from sqlalchemy.ext.asyncio import create_async_engine
            async with create_async_engine(URL.replace(":", "+asyncpg:", 1)).connect() as connection:
                await awaited(connection.exec_driver_sql)
        async def clauses():
            import sqlalchemy
            connection = sqlalchemy.create_engine("sqlite://").connect()
            for number in range(40):
                connection.execute(sqlalchemy.text(f"SELECT {number} + 1")), time.sleep(0.005)
        async def redis():
            await awaited(importlib.import_module("redis.asyncio").Redis().get)
        asyncio.run(globals()[sys.argv[1]]()) if sys.argv[1] in globals() else plain(sys.argv[1])
    """,
    "mixed.py": """
        import sqlite3, time
        db = sqlite3.connect("")
        for text in ["SELECT date()", *(f"SELECT 'a{number}'" for number in range(12)), "PRAGMA user_version"]:
            db.execute(text), time.sleep(0.02)
    """,
    "ids.py": """
        import time
        from asyncpg.pgproto.pgproto import UUID
        order = UUID(bytes(range(16)))
        time.sleep(3600) or order.hex.upper() # `stuck` looks for what each call is made on
    """,
    "rows.py": """
        import asyncio, asyncpg, datetime, sqlalchemy, sqlite3
        class Frozen(datetime.date):
            def __repr__(self):
                print("ran")
        async def main(text="SELECT 7 AS id, 'hunter22' AS password"):
            record = await (await asyncpg.connect(host="127.0.0.1", database="postgres")).fetchrow(text)
            row = sqlalchemy.create_engine("sqlite://").connect().exec_driver_sql(text).one()
            cursor = sqlite3.connect("").execute(text)
            lite, day, names = sqlite3.Row(cursor, cursor.fetchone()), Frozen(2020, 1, 2), {"id": 7}.keys()
            del cursor, text
            raise KeyError
        asyncio.run(main())
    """,
    "mocks.py": """
        import asyncio, asyncpg, unittest.mock
        asyncio.run(unittest.mock.MagicMock(spec=asyncpg.Connection).fetch("SELECT 1"))
    """,
    "app.py": """
        import pathlib, socket, sqlite3, time
        db, server = sqlite3.connect(""), socket.create_server(("127.0.0.1", 8000))
        while True:
            db.execute("SELECT 1"), time.sleep(0.01)
            pathlib.Path("/tmp/draft").write_text(type(sqlite3.Connection.execute).__name__)
            pathlib.Path("/tmp/draft").replace("/tmp/kind")
    """,
}


@pytest.fixture(scope="module")
def session(start_shared):
    return start_shared(PROJECT, "--shell", "--service", "postgresql", "--service", "redis", "app.py")


@pytest.mark.parametrize(
    "driver", ["sqlite3", "duckdb", "psycopg", "psycopg2", "pg8000", "asyncpg", "aiosqlite", "sqlalchemy", "clauses"]
)
def test_a_repeated_query_is_counted_once_for_each_time(session, driver):
    reply = session.call("diagnose", symptom="slow", command=f"python asks.py {driver}")
    assert "runs one query 40 times: SELECT 0 + 1" in reply.text


def test_a_command_to_redis_is_counted_but_not_shown(session):
    reply = session.call("diagnose", symptom="slow", command="python asks.py redis")
    assert "queries 40 times" in reply.text and "SELECT 0" not in reply.text


def test_different_queries_from_one_line_are_told_apart(session):
    reply = session.text("diagnose", symptom="slow", command="python mixed.py")
    assert "runs 14 queries, 12 of them this: SELECT 'a0'" in reply


def test_a_drivers_value_with_a_made_up_base_is_shown_and_crashes_nothing(session):
    assert "order = UUID('00010203-" in session.text("diagnose", symptom="stuck", command="python ids.py", seconds=2)


def test_a_row_has_its_columns(session):
    reply = session.call("exec_shell", command="python rows.py")
    assert {each["name"]: each["value"] for each in reply.data["evidence"]["suspects"][0]["locals"]} == {
        "record": "Record(id=7, password=<masked>)",
        "row": "Row(id=7, password=<masked>)",
        "lite": "Row(id=7, password=<masked>)",
        "day": "Frozen(2020, 1, 2)",
        "names": "dict_keys(['id'])",
    }


def test_a_mock_of_a_driver_can_still_be_awaited(session):
    assert "exited with code 0" in session.text("diagnose", symptom="slow", command="python mocks.py")


def test_an_app_that_a_command_did_not_use_is_let_go(session):
    assert "app.py" not in session.text("diagnose", symptom="slow", command="python mixed.py")
    eventually(lambda: session.sh("cat /tmp/kind") == "method_descriptor")


def test_a_running_app_gets_its_driver_back(session):
    assert "times: SELECT 1" in session.text("diagnose", symptom="slow", seconds=3)
    eventually(lambda: session.sh("cat /tmp/kind") == "method_descriptor")
