import sqlite3

STATEMENTS = [
    "create table staff (badge text primary key, name text)",
    "create table meals (id integer primary key, badge text, day int, cents int)",
    "create index meals_badge on meals (badge)",
]


def connect():
    conn = sqlite3.connect(":memory:")
    for statement in STATEMENTS:
        conn.execute(statement)
    return conn
