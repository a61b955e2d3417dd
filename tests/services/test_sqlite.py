"""An SQLite file that the user's machine and the sandbox both write to."""

import sqlite3
from contextlib import closing

import pytest

APP = """
    import http.server, sqlite3
    db = sqlite3.connect("app.db", isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS notes (text)")
    class Notes(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            db.execute("INSERT INTO notes VALUES ('sandbox')")
            self.send_response(200)
            self.end_headers()
    http.server.HTTPServer(("127.0.0.1", 8000), Notes).serve_forever()
"""


def notes(session):
    return [text for [text] in session.call("query_database", query="SELECT text FROM notes").data["rows"]]


def opened(folder):
    db = sqlite3.connect(folder / "app.db", isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS notes (text)")
    return closing(db)


@pytest.mark.parametrize("ignored", ["", "*.db", "*.db-*"])
def test_each_side_keeps_its_own_rows_and_the_code_is_applied(machine, start, ignored):
    folder = machine.project({"app.py": APP, "word": "old", ".gitignore": ignored})
    with opened(folder):
        pass
    session = start(folder, "--write", "app.py")
    session.call("http_request")
    session.call("write_file", path="word", content="new")
    with opened(folder) as db:
        db.executescript("INSERT INTO notes VALUES ('host'); CREATE INDEX found ON notes (text)")
        machine.run("call", session.id, "read_file", '{"path": "word"}', check=True)
    machine.run("apply", session.id, "--yes", check=True)
    assert notes(session) == ["sandbox"]
    with opened(folder) as db:
        assert (db.execute("SELECT text FROM notes").fetchall(), (folder / "word").read_text()) == ([("host",)], "new")


def test_the_first_request_is_no_part_of_the_baseline_and_a_rollback_mends_a_damaged_file(start):
    session = start({"app.py": APP}, "--shell", "--write", "app.py")
    session.call("http_request")
    assert [(each["before"], each["after"]) for each in session.call("get_changes").data["tables"]] == [(0, 1)]
    session.call("checkpoint", name="good")
    session.call("stop_process")
    session.sh("rm -f app.db-*; head -c 200 /dev/zero | tr '\\0' x | dd of=app.db bs=1 seek=16 conv=notrunc")
    session.call("rollback", name="good")
    assert notes(session) == ["sandbox"]


@pytest.mark.parametrize("ignored", ["", "*.db-*"])
def test_a_database_that_the_user_has_open_arrives_with_its_committed_rows_alone(machine, start, ignored):
    folder = machine.project({"app.py": "", ".gitignore": ignored})
    with opened(folder) as db:
        db.executescript("INSERT INTO notes VALUES ('committed'); BEGIN; INSERT INTO notes VALUES ('not yet')")
        session = start(folder, "--shell", "app.py")
        assert notes(session) == ["committed"]
        assert session.sh("ls") == "app.db\napp.py\n"
        assert machine.run("diff", session.id, check=True).stdout == ""
        db.execute("COMMIT")
    synced = machine.run("call", session.id, "read_file", '{"path": "app.py"}', check=True).stdout
    assert synced.startswith(
        "[Synced from your machine: app.db. An app that has the old database open needs a restart]"
    )
    assert notes(session) == ["committed", "not yet"]
