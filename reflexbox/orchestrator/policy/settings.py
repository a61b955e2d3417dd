from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from reflexbox.models.network import HostRules
from reflexbox.models.sessions import Grants
from reflexbox.orchestrator.settings import Names
from reflexbox.sections import Section


def _listed(value: object) -> object:
    """An empty variable counts as unset, so an empty list needs a word."""
    return [word for word in value.replace(",", " ").split() if word != "none"] if isinstance(value, str) else value


class PolicySettings(Section):
    """Policy, quotas and retention."""

    member_grants: Annotated[Grants, NoDecode, BeforeValidator(_listed)] = ["debug", "eval", "inject", "shell", "write"]
    """The grants that members may give, or `none`. By default, all."""
    member_images: Names = []
    """What members may name with `--image`, as patterns such as `acme/*`. By default, nothing."""
    member_packages: Annotated[list[str], NoDecode, BeforeValidator(_listed)] = ["*"]
    """The Debian packages that members' plans may add, as patterns such as `lib*`, or `none`. By default, all."""
    member_services: Annotated[list[str], NoDecode, BeforeValidator(_listed)] = ["*"]
    """The services that members' sandboxes may run, such as `postgresql`, or `none`. By default, all."""
    member_hosts: Annotated[HostRules, NoDecode, BeforeValidator(_listed)] = ["*"]
    """What members may open with `--allow-host`, or `none`. By default `*`, which is every public host."""
    member_reach: bool = True
    """Whether members may open tunnels to their own machine with `--reach`."""
    member_sessions: int = Field(100, ge=0)
    """The most sessions that a member may have, stopped and attached ones included."""
    member_memory_mb: int | None = Field(None, ge=0)
    """The most that the memory limits of a member's running sandboxes may add up to."""
    member_requests_per_second: float = Field(100, gt=0)
    """A member's steady rate of requests to one server. Ten seconds' worth may come at once."""
    host_memory_mb: int | None = Field(None, ge=0)
    """The most that the memory limits of everyone's running sandboxes may add up to."""
    queue_seconds: float = Field(60, ge=0)
    """How long a session waits for room on a full host before it is refused."""
    daily_usd: float | None = Field(None, ge=0)
    """The most that one user's runs of all kinds may spend in 24 hours, in US dollars. It binds administrators too."""
    shared_local_runtime: bool = False
    """Keeps `--runtime local` on a loopback server with several users. Each can then act as the server itself."""
    idle_app_hours: float | None = Field(None, gt=0)
    """A sandbox stops after this long unused even though its app still runs."""
    expire_days: float | None = Field(None, gt=0)
    """A session is removed, with its files, after it has been stopped for this long. By default, never."""
    event_days: float = Field(30, gt=0)
    """How long events are kept for listeners to catch up on. Transcripts, logs and crashes are not affected."""
    audit_days: float | None = Field(None, ge=1)
    """How long the audit trail and the record of spend are kept. By default, for ever."""
