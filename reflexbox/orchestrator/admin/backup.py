"""A whole server in one archive, taken while it runs.

It is a gzipped tar of `reflexbox.db` (SQLite, whatever the server uses), the kept parts of the data folder under
`data/`, and each Docker sandbox's volume as `volumes/<session>.tar`. Each part is no older than the one before it,
so nothing names what the archive lacks.
"""

import gzip
import shutil
import tarfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from sqlalchemy import select, update

from reflexbox.errors import Code, Problem
from reflexbox.local_server import in_turn
from reflexbox.orchestrator.runtimes.docker import DockerRuntime
from reflexbox.orchestrator.sessions.lease import ServerRow
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.copying import copy_rows
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.secrets import KEY_FILE
from reflexbox.orchestrator.store.tables import InstallRow, SessionRow, new_id
from reflexbox.orchestrator.store.vault import DATA, LOCK, vaults
from reflexbox.settings import data_dir

BY_INSTALL = ("sandboxes", "attached")
KEPT = ("token", KEY_FILE, "reflexbox.toml", "vaults", "removed", *BY_INSTALL)
Say = Callable[[str], None]


def back_up(settings: ServerSettings, out: IO[bytes], say: Say) -> None:
    if not (settings.database_url or (data_dir() / "reflexbox.db").exists()):
        raise Problem(Code.NOT_FOUND, f"{data_dir()} holds no server's data. Run this where the server runs.")
    db = Database(settings.database_url or sqlite_url(data_dir()))
    with _scratch() as scratch, gzip.open(out, "wb", 1) as packed, tarfile.open(fileobj=packed, mode="w|") as archive:
        copy = Database(sqlite_url(scratch))
        with db.snapshot() as source, copy.engine.begin() as target:
            copy_rows(source, target)
        sessions = _sessions(copy)
        copy.engine.dispose()  # which folds its write-ahead log into the file
        archive.add(scratch / "reflexbox.db", "reflexbox.db")
        with in_turn(LOCK):
            for name in KEPT:
                _add(archive, data_dir() / name)
        docker = DockerRuntime(settings, db.install)
        for row in sessions:
            still, saved = (vaults() / row.id / DATA).exists(), scratch / "volume.tar"
            if row.runtime == "docker" and row.sandbox_id and docker.save(row.sandbox_id, saved, say, still=still):
                archive.add(saved, f"volumes/{row.id}.tar")
    say(f"Saved {len(sessions)} sessions.")


def restore(settings: ServerSettings, backup: IO[bytes], say: Say) -> None:
    """The result is a new install with volumes of its own, so it and the original never touch each other's."""
    with _scratch() as scratch, ExitStack() as undo:
        db = Database(settings.database_url or sqlite_url(data_dir()))
        if db.shared and db.scalars(select(ServerRow.id).where(ServerRow.lease_until > time.time())):
            raise Problem(Code.CONFLICT, "A server is using this database. Stop it, then restore.")
        if _sessions(db):
            raise Problem(Code.CONFLICT, "This server has sessions, which would be lost. Restore to a new one.")
        _unpack(backup, scratch)
        copy = Database(sqlite_url(scratch))  # which brings an older release's up to date
        docker, sessions = DockerRuntime(settings, db.install), _sessions(copy)
        with copy.transaction() as sql:
            sql.execute(update(InstallRow).values(id=db.install))
            for row in sessions:
                if row.runtime == "docker" and row.sandbox_id:
                    sandbox = new_id()
                    sql.execute(update(SessionRow).filter_by(id=row.id).values(sandbox_id=sandbox))
                    if (saved := scratch / f"volumes/{row.id}.tar").exists():
                        undo.callback(docker.storage.remove, sandbox)
                        docker.load(sandbox, saved, say)
        for name in BY_INSTALL:
            with suppress(FileNotFoundError):
                (scratch / "data" / name / copy.install).rename(scratch / "data" / name / db.install)
        for kept in (scratch / "data").glob("*"):
            shutil.rmtree(data_dir() / kept.name, ignore_errors=True)
            kept.replace(data_dir() / kept.name)
        with copy.engine.connect() as source, db.engine.begin() as target:
            db.be_patient(target)
            copy_rows(source, target)
        undo.pop_all()
    say(f"Restored {len(sessions)} sessions.")


def _sessions(db: Database) -> Sequence[Any]:
    return db.rows(select(SessionRow.id, SessionRow.runtime, SessionRow.sandbox_id))


@contextmanager
def _scratch() -> Iterator[Path]:
    """In the data folder, since a container's /tmp is memory."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=data_dir(), prefix="backup-") as folder:
        yield Path(folder).resolve()


def _add(archive: tarfile.TarFile, path: Path) -> None:
    name = path.relative_to(data_dir())
    if name.parts[0] in BY_INSTALL and name.parts[3:] == ("socket",):
        return  # it leads to the original's supervisor
    with suppress(FileNotFoundError):  # the server goes on working
        archive.add(path, f"data/{name}", recursive=False)
        if path.is_dir() and not path.is_symlink():
            for child in sorted(path.iterdir(), reverse=True):  # a vault's refs go before the objects that they name
                _add(archive, child)


def _unpack(backup: IO[bytes], folder: Path) -> None:
    """Links inside a workspace may point anywhere, so they are kept, and nothing is written through one."""
    try:
        with gzip.open(backup) as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            archive.extraction_filter = lambda member, _: member
            for member in archive:
                paths = [folder / name for name in (member.name, member.linkname if member.islnk() else ".")]
                if not all(path.resolve() == path and path.is_relative_to(folder) for path in paths):
                    raise tarfile.TarError(f"{member.name} leads out of it")
                member.uid = member.gid = -1
                member.uname = member.gname = ""
                archive.extract(member, folder)
            packed.read()  # its checksum comes last
        if not (folder / "reflexbox.db").is_file():
            raise tarfile.TarError("it has no database")
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Problem(Code.INVALID, f"This is not a whole Reflexbox backup ({error}). Nothing was changed.") from None
