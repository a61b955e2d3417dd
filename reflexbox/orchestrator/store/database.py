"""Opens the database and brings it up to date.

Statements are short and indexed, and run on the event loop: no transaction spans an `await`.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, Executable, Row, create_engine, event, exc, make_url, orm, select
from sqlalchemy.sql.selectable import TypedReturnsRows

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.tables import InstallRow, new_id

T = TypeVar("T")
Columns = TypeVarTuple("Columns")


def _tune_sqlite(connection: Any, _: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")


def _tune_postgres(connection: Any, _: object) -> None:
    from psycopg.types.string import StrDumperUnknown

    class WithoutNul(StrDumperUnknown):
        """Apps and models write NUL, which PostgreSQL's text cannot hold."""

        def dump(self, obj: str) -> Any:
            return super().dump(obj.replace("\0", "\ufffd"))

    connection.adapters.register_dumper(str, WithoutNul)
    # A server that stalls in a transaction must not keep its locks, nor the others wait long for one.
    connection.execute("SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '2s'")
    connection.commit()


def is_shared(url: str | URL | None) -> bool:
    """Whether other servers may be using that database too."""
    return str(url).startswith("postgres")


def _engine(url: URL) -> Engine:
    if is_shared(url):
        # Statements run on the event loop, so none may wait long for a server that has gone.
        patience = {"connect_timeout": "3", "tcp_user_timeout": "5000"}
        options = {**patience, **url.query, "client_encoding": "utf8"}
        engine = create_engine(url.set(drivername="postgresql+psycopg", query=options))
        event.listen(engine, "connect", _tune_postgres)
        return engine
    if url.get_backend_name() != "sqlite":
        raise Problem(Code.INVALID, "REFLEXBOX_DATABASE_URL must start with postgresql:// or sqlite://.")
    engine = create_engine(url)
    event.listen(engine, "connect", _tune_sqlite)
    return engine


class Database:
    """`add`, `execute`, `get`, `rows`, `scalar` and `scalars` are each a transaction of their own."""

    def __init__(self, url: str | URL) -> None:
        self.shared = is_shared(url)
        try:
            self.engine = _engine(make_url(url))
            self._migrate()
        except ImportError:
            raise Problem(Code.UNAVAILABLE, "PostgreSQL needs its driver: pip install 'reflexbox[postgres]'.") from None
        except CommandError as error:
            raise Problem(Code.UNAVAILABLE, f"The database is from a newer Reflexbox ({error}).") from None
        except exc.SQLAlchemyError as error:
            reason = str(error).splitlines()[0]
            raise Problem(Code.UNAVAILABLE, f"Cannot open the database: {reason}") from None
        self._sessions = orm.sessionmaker(self.engine, expire_on_commit=False)
        with self.transaction() as sql:
            self.install = sql.scalar(select(InstallRow.id)) or sql.merge(InstallRow(id=new_id())).id

    def transaction(self) -> AbstractContextManager[orm.Session]:
        """Commits when the block ends well. Rows stay readable after it."""
        return self._sessions.begin()

    def add(self, row: object) -> None:
        with self.transaction() as sql:
            sql.add(row)

    def execute(self, statement: Executable) -> None:
        with self.transaction() as sql:
            sql.execute(statement)

    def get(self, table: type[T], key: object) -> T | None:
        with self.transaction() as sql:
            return sql.get(table, key)

    def rows(self, query: TypedReturnsRows[*Columns]) -> Sequence[Row[*Columns]]:
        with self.transaction() as sql:
            return sql.execute(query).all()

    def scalar(self, query: TypedReturnsRows[T]) -> T | None:
        with self.transaction() as sql:
            return sql.scalar(query)

    def scalars(self, query: TypedReturnsRows[T], values: dict[str, Any] | None = None) -> list[T]:
        with self.transaction() as sql:
            return list(sql.scalars(query, values))

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every statement on it sees the same moment."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ" if self.shared else "BEGIN")
            self.be_patient(connection)
            yield connection

    def be_patient(self, connection: Connection) -> None:
        """For a transaction that may be long, and is not on a server's event loop."""
        if self.shared:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0")

    async def notices(self, channel: str) -> AsyncIterator[str]:
        """Yields "" once it is listening, and then the payload of each of PostgreSQL's NOTIFY."""
        from psycopg import AsyncConnection

        address = self.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        async with await AsyncConnection.connect(address, autocommit=True, keepalives_idle=10) as connection:
            await connection.execute(f"LISTEN {channel}")
            yield ""
            async for notice in connection.notifies():
                yield notice.payload

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "reflexbox.orchestrator.store:migrations")
        with self.engine.begin() as connection:
            self.be_patient(connection)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def sqlite_url(folder: Path) -> URL:
    return URL.create("sqlite", database=str(folder / "reflexbox.db"))
