from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints
from pydantic_settings import NoDecode

from reflexbox.sections import Section
from reflexbox.settings import Settings


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
"""A list that a variable gives with commas."""


class ServerSettings(Section, Settings):
    """The server and its sandboxes."""

    public_url: str | None = None
    """The address that people open, when it is not the one that the server listens on."""
    allowed_hosts: Names = []
    """Host names that the server answers to, beside loopback and that of `public_url`."""
    preview_domain: str | None = None
    """A domain whose every subdomain leads to this server, for preview links. By default, `localhost`."""
    database_url: str | None = None
    """A `postgresql://` URL. By default, SQLite in the data folder."""
    peer_url: Annotated[str, StringConstraints(pattern=r"^http://[^/]+:\d{1,5}$")] | None = None
    """Where other servers on the same PostgreSQL reach this one. By default, its host's address and its port."""
    drain_seconds: float = Field(20, ge=0)
    """How long a server that is told to stop waits for the calls under way."""
    redis_url: str | None = None
    """With it, agent runs go to RQ workers; without it, to threads in the server."""
    metrics_token: str | None = None
    """A bearer token that opens `/metrics` and nothing else. An administrator's opens it too."""
    memory_mb: int = Field(2048, ge=64)
    """The memory limit of a sandbox."""
    cpus: float = Field(2, gt=0)
    """The CPU limit of a sandbox. An engine with no CPU quotas, as a rootless one may be, sets none."""
    disk_mb: int = Field(10240, ge=16)
    """The disk limit of a sandbox, its log aside. Past it, the processes that go on writing are killed."""
    max_processes: int = Field(512, ge=16)
    """The most processes and threads in a sandbox."""
    container_runtime: str | None = None
    """Docker's `--runtime` for sandboxes, such as `runsc` for gVisor."""
    warm_sandboxes: int = Field(2, ge=0, le=100)
    """How many spare sandboxes each server keeps started, of each image in recent use. 0 turns the warm pool off."""
    share_installs: bool = True
    """Whether Docker's sandboxes share one copy of an install, where the engine can. Otherwise each gets its own."""
    max_log_mb: int = Field(512, ge=1)
    """A session's log drops its oldest lines past this size."""
    max_vault_mb: int = Field(4096, ge=16)
    """Past this size a session's vault drops its oldest checkpoints: first the automatic ones, and never the newest."""
    max_data_mb: int = Field(1024, ge=1)
    """A session's databases are checkpointed and forked up to this size in all."""
    mcp_config: Path | None = None
    """An .mcp.json whose HTTP servers are offered to sessions that have no link."""
    idle_minutes: float = Field(60, gt=0)
    """A session with no app running stops after this long unused, and then the local server exits."""

    @property
    def project_limits(self) -> list[int]:
        """The most bytes and the most files of a project."""
        return [self.max_project_mb << 20, self.max_project_files]
