"""An SQLite file that the user's program has open. Its bytes may lack committed rows, or have half a transaction."""

import os
from contextlib import closing, suppress
from pathlib import Path

from reflexbox.files.folder import stamp_of
from reflexbox.files.trees import SQLITE, SQLITE_SIDES, Content, is_database, read_content

LOCK_SECONDS = 2


def read_committed(path: str) -> Content | None:
    """As `read_content`. None for a database that stays locked, and for a journal, which is read with its database."""
    if not ((parts := SQLITE.fullmatch(path)) and is_database(Path(parts[1]))):
        return read_content(path)
    if parts[2]:
        return None
    before, content = _stamps(path), read_content(path)
    is_at_rest = len(before) == 1 and _stamps(path) == before
    return content if is_at_rest or not content else _through_sqlite(path, content)


def _stamps(path: str) -> list[tuple[int, ...]]:
    found = []
    for side in ("", *SQLITE_SIDES):
        with suppress(FileNotFoundError):
            found.append(stamp_of(os.lstat(path + side)))
    return found


def _through_sqlite(path: str, raw: Content) -> Content | None:
    import sqlite3  # which most projects never need

    try:
        with closing(
            sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", timeout=LOCK_SECONDS, uri=True)
        ) as db:
            db.executescript("BEGIN; SELECT 1 FROM sqlite_master")
            return Content(raw.mode, db.serialize())
    except sqlite3.Error as error:
        return None if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY else raw
