"""What is in an SQLite database. Most sandboxes have none, and never load this."""

import csv
import io
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.services.sqlite import Tables

DIGESTED_ROWS = 100_000
SECONDS = 10


@contextmanager
def _reading(path: Path, seconds: float = SECONDS) -> Iterator[sqlite3.Connection]:
    deadline, log = time.monotonic() + seconds, Path(f"{path}-wal")
    was_closed = not log.exists()
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            yield db
    except sqlite3.Error as error:
        said = f"it took over {seconds:g} s" if time.monotonic() > deadline else error
        raise Problem(Code.INVALID, f"{path.name}: {said}.") from None
    finally:
        if was_closed and log.exists():  # a reader leaves it there, and the last one that may write takes it away
            with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as last:
                last.execute("SELECT 1 FROM sqlite_schema").fetchall()


def copy(path: Path, target: Path) -> None:
    """As it was at one instant, whoever writes to it. A damaged one is copied as it lies."""
    with _reading(path) as db, closing(sqlite3.connect(target)) as other:
        try:
            db.executescript("BEGIN; SELECT 1 FROM sqlite_schema")  # which gives up on a lock, as a backup never does
            other.execute("PRAGMA synchronous = OFF")
            db.backup(other)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            shutil.copyfile(path, target)


def tables(path: Path) -> Tables:
    with _reading(path) as db:
        shapes = db.execute(
            "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite!_%' ESCAPE '!'"
        ).fetchall()
        found = {"(schema)": (len(shapes), _digest(iter(sorted(shapes))))}
        for kind, name, sql in shapes:
            if kind == "table" and not sql.upper().startswith("CREATE VIRTUAL"):
                quoted = '"{}"'.format(name.replace('"', '""'))
                [(count,)] = db.execute(f"SELECT count(*) FROM {quoted}")
                found[name] = count, _digest(db.execute(f"SELECT * FROM {quoted} LIMIT {DIGESTED_ROWS}"))
    return found


def _digest(rows: Iterator[object]) -> str:
    return str(sum(zlib.crc32(ascii(row).encode()) for row in rows))


def query(path: Path, text: str, rows: int, seconds: float) -> str:
    """As CSV, with a heading."""
    with _reading(path, seconds) as db:
        db.execute("PRAGMA query_only = ON")
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # VACUUM INTO attaches the file that it writes, too
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2**22)
        db.set_authorizer(_only_reading)
        cursor, out = db.execute(text), io.StringIO()
        csv.writer(out).writerow(column[0] for column in cursor.description or ())
        for row, _ in zip(cursor, range(rows), strict=False):
            csv.writer(out).writerow(str(cell)[:2000] if cell is not None else "NULL" for cell in row)
    return out.getvalue()


def _only_reading(action: int, name: str | None, *_: object) -> int:
    """Some pragmas act on the whole process."""
    looks = str(name).lower().endswith(("_info", "_xinfo", "_list", "_check", "user_version"))
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA and not looks else sqlite3.SQLITE_OK
