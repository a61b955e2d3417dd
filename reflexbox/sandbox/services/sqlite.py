"""The app's SQLite databases, which are data though no server holds them."""

import csv
import glob
import io
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import SQLITE, in_git
from reflexbox.sandbox.scanning import BY_PRODUCT

SIDES = ("-wal", "-shm", "-journal")
MAGIC = b"SQLite format 3\0"
USUAL = {"$HOME": ("*", ".*/*", ".config/*/*", ".local/share/*/*"), "$TMP": ("*",)}
"""Where apps keep one outside the workspace. Its name starts with that of the place."""
DIGESTED_ROWS = 100_000
SECONDS = 10
Tables = dict[str, tuple[int, str]]
"""Each one's rows, and a digest that changes with them."""


def is_database(path: Path) -> bool:
    """One with a write-ahead log may have nothing else yet."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return file.read(len(MAGIC)) == MAGIC or any(os.path.exists(f"{path}{side}") for side in SIDES)
    return False


def find(root: Path, installed: Collection[str]) -> list[str]:
    found = []
    for folder, folders, files in os.walk(root):
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        others = (name for name in folders if not (BY_PRODUCT.fullmatch(name) or in_git(name)))
        folders[:] = [] if "pyvenv.cfg" in files else [name for name in others if prefix + name not in installed]
        found += _among(root, (prefix + name for name in files))
    return sorted(found)


def find_in(place: str, folder: Path) -> list[str]:
    names = (name for pattern in USUAL[place] for name in glob.glob(pattern, root_dir=folder))
    return [f"{place}/{name}" for name in sorted(_among(folder, names))]


def _among(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (match := SQLITE.fullmatch(name)) and not match[2] and is_database(folder / name)]


def remove_sides(path: Path) -> None:
    for side in SIDES:
        Path(f"{path}{side}").unlink(missing_ok=True)


@contextmanager
def _reading(path: Path, seconds: float = SECONDS) -> Iterator[sqlite3.Connection]:
    deadline = time.monotonic() + seconds
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            yield db
    except sqlite3.Error as error:
        said = f"it took over {seconds:g} s" if time.monotonic() > deadline else error
        raise Problem(Code.INVALID, f"{path.name}: {said}.") from None


def copy(path: Path, target: Path) -> None:
    """As it was at one instant, whoever writes to it."""
    with _reading(path) as db, closing(sqlite3.connect(target)) as other:
        db.executescript("BEGIN; SELECT 1 FROM sqlite_schema")  # which gives up on a lock, as a backup never does
        other.execute("PRAGMA synchronous = OFF")
        db.backup(other)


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
