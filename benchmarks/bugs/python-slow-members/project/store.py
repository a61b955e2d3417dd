import sqlite3

SCHEMA = """
CREATE TABLE members (id INTEGER PRIMARY KEY, email TEXT, plan TEXT);
CREATE UNIQUE INDEX members_email ON members (email);
"""


class Store:
    def __init__(self):
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self.db.executescript(SCHEMA)

    def add_members(self, members):
        rows = ((email.lower(), plan) for email, plan in members)
        with self.db:
            self.db.executemany("INSERT INTO members (email, plan) VALUES (?, ?)", rows)

    def find(self, email):
        query = "SELECT id, plan FROM members WHERE lower(email) = ?"
        return self.db.execute(query, (email.lower(),)).fetchone()
