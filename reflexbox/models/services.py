"""The databases and queues in a sandbox, and their data."""

from typing import Literal

from pydantic import BaseModel

from reflexbox.models.sessions import Said


class ServiceState(BaseModel):
    name: Said
    server: Said
    """With its major version and extensions, as in `postgresql@16+pgvector`."""
    state: Literal["starting", "ready", "failed", "stopped"]
    port: int
    restarts: int
    databases: list[Said]
    log: str
    """Its end."""

    @property
    def summary(self) -> str:
        restarts = f", restarted {self.restarts} times" if self.restarts else ""
        return f"{self.server} is {self.state} on port {self.port}{restarts}. Databases: {', '.join(self.databases)}"


class Table(BaseModel):
    service: Said
    """Or the path of an SQLite file."""
    name: Said
    rows: int


class Services(BaseModel):
    services: list[ServiceState]
    tables: list[Table]


class TableChange(BaseModel):
    service: Said
    name: Said
    before: int | None
    """Rows. None where the table is not there."""
    after: int | None

    @property
    def summary(self) -> str:
        if self.before is None or self.after is None:
            what = f"created, with {self.after} rows" if self.before is None else f"dropped, with {self.before} rows"
        else:
            by = self.after - self.before
            what = f"{by:+} rows, now {self.after}" if by else f"edited, still {self.after} rows"
        return f"{self.service} {self.name}: {'changed' if self.name.endswith('(schema)') else what}"


class Rows(BaseModel):
    service: Said
    columns: list[str]
    """Empty for a service that answers in lines."""
    rows: list[list[str]]
    more: bool
